#include "cli/pbs/resource_list.h"

#include "base/size.h"
#include "cli/pbs/pbs.h"
#include "cli/qsub/site_resources.h"

#include <ctype.h>
#include <string.h>

#define GPU_NAMES "ngpus,gpus,naccelerators,accelerator"
#define CHUNK_NAMES GPU_NAMES ",ncpus,ppn,mpiprocs,ompthreads,mem,host,vnode"
#define JOB_NAMES                                                                                           \
    "select,nodes,procs,place,walltime,max_walltime,cput,pcput,pmem,vmem,pvmem,file,feature,partition,qos," \
    "wd"
#define IGNORED_NAMES "nice,software,soft_walltime,min_walltime,naccesspolicy,opsys,other,jobfs"
/* A job has its GPUs to itself, which suits each of Torque's modes. */
#define GPU_MODES "shared,default,exclusive,exclusive_process,exclusive_thread,reseterr"

bool pbs_shape_knows(const char *name)
{
    return text_list_has(CHUNK_NAMES "," JOB_NAMES "," IGNORED_NAMES, name);
}

static bool illegal(const char *name, const char *value, const char *expected, struct error *err)
{
    return error_set(err, ERR_SYNTAX, "Illegal attribute or resource value %.40s=%.60s; give %s", name, value,
                     expected);
}

static bool read_count(const char *name, const char *value, uint32_t *count, struct error *err)
{
    return number_parse_u32(value, count) || illegal(name, value, "a whole number", err);
}

/* A size may count words of eight bytes, as in "100mw". */
static bool read_size(struct arena *arena, const char *name, const char *value, uint64_t *bytes,
                      struct error *err)
{
    size_t length = strlen(value);
    bool in_words = length && tolower((unsigned char)value[length - 1]) == 'w';
    if (!size_parse(arena_copy(arena, value, length - in_words), 1, bytes, err))
        return illegal(name, value, "a size such as 500mb or 1.5gb", err);
    *bytes = number_multiply(*bytes, in_words ? 8 : 1);
    return true;
}

static bool read_time(const char *name, const char *value, struct maybe *seconds, struct error *err)
{
    seconds->set = true;
    return pbs_read_duration(value, &seconds->value) ||
           illegal(name, value, "[[HOURS:]MINUTES:]SECONDS", err);
}

static bool read_gpus(struct arena *arena, const char *name, const char *value, struct chunk *chunk,
                      struct error *err)
{
    const char *mode = strchrnul(value, ':');
    uint32_t count = text_equal_nocase(value, "true");
    if (*mode && text_list_has(GPU_MODES, mode + 1))
        value = arena_copy(arena, value, (size_t)(mode - value));
    if (!count && !text_equal_nocase(value, "false") && !read_count(name, value, &count, err))
        return false;
    chunk->gpus = MAX(chunk->gpus, count);
    return true;
}

/* Two names for memory give the job the larger amount. */
static bool raise_size(struct arena *arena, const char *name, const char *value, uint64_t *bytes,
                       struct error *err)
{
    uint64_t earlier = *bytes;
    if (!read_size(arena, name, value, bytes, err))
        return false;
    *bytes = MAX(*bytes, earlier);
    return true;
}

static void add_other(struct arena *arena, const char *name, const char *value, struct chunk *chunk)
{
    const char *setting = arena_printf(arena, "%s=%s", name, value);
    if (!strings_contain(&chunk->others, setting))
        arena_push(arena, &chunk->others, setting);
}

static bool read_into_chunk(struct arena *arena, const char *name, const char *value, struct chunk *chunk,
                            struct error *err)
{
    if (text_list_has("ncpus,ppn", name))
        return read_count(name, value, &chunk->cpus, err);
    if (text_list_has(GPU_NAMES, name))
        return read_gpus(arena, name, value, chunk, err);
    if (text_list_has("mpiprocs,ompthreads", name))
        return read_count(name, value, *name == 'm' ? &chunk->ranks : &chunk->threads, err);
    if (text_equal(name, "mem"))
        return raise_size(arena, name, value, &chunk->memory_bytes, err);
    if (text_list_has("host,vnode", name)) {
        arena_push(arena, &chunk->hosts, value);
    } else if (text_equal(name, "feature")) {
        string_vector features = text_split(arena, value, ":&");
        vector_each (feature, &features)
            add_other(arena, *feature, "true", chunk);
    } else {
        add_other(arena, name, value, chunk);
    }
    return true;
}

static void widen(struct pbs_resources *shape, struct chunk more)
{
    const struct chunk *largest = &shape->chunk;
    shape->uneven |= shape->chunk_count && (more.cpus != largest->cpus || more.gpus != largest->gpus ||
                                            more.memory_bytes != largest->memory_bytes);
    shape->chunk = (struct chunk){ MAX(more.cpus, largest->cpus),
                                   MAX(more.gpus, largest->gpus),
                                   MAX(more.ranks, largest->ranks),
                                   MAX(more.threads, largest->threads),
                                   MAX(more.memory_bytes, largest->memory_bytes),
                                   more.hosts,
                                   more.others };
}

/* Reads "2:ncpus=4:mem=1gb", or for Torque also "n1:ppn=2:big". */
static bool read_chunk(struct arena *arena, const char *text, struct pbs_resources *shape, struct error *err)
{
    string_vector parts = text_split(arena, text, ":");
    struct chunk chunk = { .hosts = shape->chunk.hosts, .others = shape->chunk.others };
    uint32_t count = 1;
    uint64_t virtual_bytes = 0;
    vector_each (part, &parts) {
        char *value = arena_strdup(arena, *part);
        const char *name = strsep(&value, "=");
        bool is_bare_start = !value && part == parts.items;
        if (is_bare_start && number_parse_u32(name, &count))
            continue;
        if (is_bare_start && !shape->by_nodes)
            return illegal("select", text, "a count and resources, as in 2:ncpus=4:mem=8gb", err);
        if (!value && chunk.gpus && text_list_has(GPU_MODES, name))
            continue;
        if (text_equal(name, "arch"))
            arena_push(arena, &shape->ignored, name);
        else if (value && text_equal(name, "vmem")
                     ? !read_size(arena, name, value, &virtual_bytes, err)
                     : !read_into_chunk(arena, is_bare_start ? "host" : name,
                                        is_bare_start ? name : text_or(value, "true"), &chunk, err))
            return false;
    }
    chunk.memory_bytes = chunk.memory_bytes ? chunk.memory_bytes : virtual_bytes;
    if (!count || count > UINT32_MAX - shape->chunk_count)
        return illegal(shape->by_nodes ? "nodes" : "select", text, "a count above 0", err);
    widen(shape, chunk);
    shape->chunk_count += count;
    return true;
}

static bool read_chunks(struct arena *arena, const char *name, const char *value, struct pbs_resources *shape,
                        struct error *err)
{
    if (shape->chunk_count)
        return error_set(err, ERR_SYNTAX, "\"-lnodes=\" cannot be used with \"-lselect=\"; keep one of them");
    shape->by_nodes = text_equal(name, "nodes");
    string_vector chunks = text_split(arena, value, "+");
    vector_each (chunk, &chunks) {
        if (!read_chunk(arena, *chunk, shape, err))
            return false;
    }
    return chunks.count || illegal(name, value, "a count", err);
}

static bool read_place(struct arena *arena, const char *value, struct pbs_resources *shape, struct error *err)
{
    string_vector words = text_split(arena, value, ":");
    vector_each (word, &words) {
        shape->scatter |= text_list_has("scatter,vscatter", *word);
        shape->pack |= text_equal(*word, "pack");
        shape->exclusive |= text_list_has("excl,exclhost", *word);
        if (text_after(*word, "group="))
            arena_push(arena, &shape->ignored, "place=group");
        else if (!text_list_has("free,shared,scatter,vscatter,pack,excl,exclhost", *word))
            return illegal("place", value, "free, pack or scatter, and excl or shared", err);
    }
    return true;
}

static bool read_setting(struct arena *arena, const char *name, const char *value,
                         struct pbs_resources *shape, struct error *err)
{
    if (text_list_has("pmem,pvmem", name))
        return raise_size(arena, name, value, &shape->process_memory_bytes, err);
    if (text_list_has("vmem,file", name))
        return read_size(arena, name, value, *name == 'v' ? &shape->virtual_memory_bytes : &shape->file_bytes,
                         err);
    if (text_list_has("select,nodes", name))
        return read_chunks(arena, name, value, shape, err);
    if (text_list_has("walltime,max_walltime", name))
        shape->wall_in_minutes = text_split(arena, value, ":").count == 2 ? value : NULL;
    if (text_list_has("walltime,max_walltime,cput,pcput", name))
        return read_time(name, value, strstr(name, "wall") ? &shape->wall_s : &shape->cpu_s, err);
    if (text_equal(name, "procs"))
        return read_count(name, value, &shape->processes, err);
    if (text_equal(name, "place"))
        return read_place(arena, value, shape, err);
    if (text_equal(name, "partition")) {
        string_vector names = text_split(arena, value, ":");
        shape->partition = !names.count || text_equal(value, "ALL") ? NULL : text_join(arena, &names, ",");
    } else if (text_equal(name, "qos")) {
        shape->qos = *value ? value : NULL;
    } else if (text_equal(name, "ppn")) {
        return read_count(name, value, &shape->cpus_per_node, err);
    } else if (text_equal(name, "wd")) {
        shape->in_submit_dir = true;
    } else if (text_list_has(IGNORED_NAMES, name)) {
        arena_push(arena, &shape->ignored, name);
    } else {
        return read_into_chunk(arena, name, value, &shape->whole, err);
    }
    return true;
}

/* Reads those of the chunk's other resources that turn out to be known ones. */
static bool translate(struct cluster_cache *cache, struct chunk *chunk, struct pbs_resources *shape,
                      struct error *err)
{
    struct arena *arena = cache->arena;
    string_vector others = chunk->others;
    chunk->others = (string_vector){ 0 };
    vector_each (setting, &others) {
        char *value = arena_strdup(arena, *setting);
        const char *name = strsep(&value, "="), *meaning = site_resource_meaning(cache, DIALECT_PBS, name);
        if (text_list_has(CHUNK_NAMES, meaning) ? !read_into_chunk(arena, meaning, value, chunk, err)
            : pbs_shape_knows(meaning)          ? !read_setting(arena, meaning, value, shape, err)
                                                : !read_into_chunk(arena, name, value, chunk, err))
            return false;
    }
    return true;
}

bool pbs_shape_read(struct cluster_cache *cache, const string_vector *settings, struct pbs_resources *shape,
                    struct error *err)
{
    vector_each (setting, settings) {
        char *value = arena_strdup(cache->arena, *setting);
        const char *name = strsep(&value, "=");
        if (!read_setting(cache->arena, name, text_or(value, "true"), shape, err))
            return false;
    }
    if (!translate(cache, &shape->chunk, shape, err) || !translate(cache, &shape->whole, shape, err))
        return false;
    struct chunk *node = shape->chunk_count ? &shape->chunk : &shape->whole;
    node->cpus = MAX(node->cpus, shape->cpus_per_node);
    /* Beside Torque's nodes, GPUs count for each node. */
    if (shape->by_nodes && !shape->chunk.gpus) {
        shape->chunk.gpus = shape->whole.gpus;
        shape->whole.gpus = 0;
    }
    return true;
}
