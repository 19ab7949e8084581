/* gres_conf.c: reads Slurm's gres.conf, which says which device files a node's GPUs have. */
#include "model/config/loader.h"

#include "base/hostlist.h"
#include "model/limits.h"

struct gres_line {
    const char *nodes, *name, *type, *files, *count;
};

#define LINE(member) .apply = key_set_text, .offset = offsetof(struct gres_line, member)
static const struct key rows[] = {
    { "NodeName", LINE(nodes) },
    { "Name", LINE(name) },
    { "Type", LINE(type) },
    { "File,Files", LINE(files) },
    { "Count", LINE(count) },
    { "AutoDetect", .ignored = "the agent always detects its GPUs",
      .native_values = "nvml,nvidia,rsmi,oneapi" },
    { "Flags", .ignored = "the agent sets the variables of each GPU's vendor",
      .native_values = "nvidia_gpu_env,amd_gpu_env,intel_gpu_env,CountOnly" },
    { "Cores,CPUs", .ignored = "the agent finds the cores that are close to each GPU" },
    { "Links", .ignored = "the agent finds the links between GPUs" },
    { "MultipleFiles", .ignored = "the agent finds MIG instances, and their files, by itself" },
};
static const struct key_table keys = { "a line of gres.conf", rows, COUNT_OF(rows) };

static bool is_listed(const struct node_config *node, const char *path)
{
    vector_each (file, &node->gpu_files) {
        if (text_equal(file->path, path))
            return true;
    }
    return false;
}

static bool add_files(struct loader *loader, struct node_config *node, const string_vector *paths,
                      const char *type, struct error *err)
{
    if (node->gpu_files.count + paths->count > LIMIT_GPUS_PER_NODE)
        return error_set(err, ERR_CONFIG, "a node can have at most %d GPUs; check the ranges",
                         LIMIT_GPUS_PER_NODE);
    vector_each (path, paths) {
        if (is_listed(node, *path))
            return error_set(err, ERR_CONFIG, "%.80s is listed twice for node %s; keep one of the two", *path,
                             node->name);
        arena_push(loader->arena, &node->gpu_files, (struct gpu_file){ *path, type });
    }
    return true;
}

/* As in Slurm, a line may name nodes that the main file lacks. */
static bool find_nodes(struct loader *loader, struct arena *arena, const char *list, string_vector *names,
                       struct error *err)
{
    string_vector written = { 0 };
    if (!list)
        return nodes_resolve(loader, "ALL", names, err);
    if (!hostlist_expand(arena, list, &written, err))
        return false;
    vector_each (name, &written) {
        if (map_get_text(&loader->declared_nodes, *name))
            arena_push(arena, names, *name);
    }
    if (names->count < written.count)
        loader_warn(loader,
                    "NodeName=%.80s has nodes that no NodeName line declares, and has no effect on those",
                    list);
    return true;
}

static bool read_line(struct loader *loader, const setting_vector *settings, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct gres_line line = { 0 };
    vector_each (setting, settings) {
        if (!key_apply(&keys, (struct assignment){ loader->arena, loader, &line }, setting, err))
            return false;
    }
    if (!line.name && (line.type || line.files || line.count))
        return error_set(err, ERR_CONFIG, "the line names no resource; add Name=gpu");
    if (line.name && !(text_equal_nocase(line.name, "gpu") && line.files))
        loader_warn(
            loader,
            "this line has no effect: Gres= on the node's own line gives the types and counts of %.40s",
            line.name);
    if (!line.files || !text_equal_nocase(line.name, "gpu"))
        return true;
    string_vector paths = { 0 }, names = { 0 };
    uint64_t count;
    if (!hostlist_expand(loader->arena, line.files, &paths, err) ||
        !find_nodes(loader, &scratch, line.nodes, &names, err))
        return false;
    if (line.count && !(number_parse_u64(line.count, &count) && count == paths.count))
        return error_set(err, ERR_CONFIG, "Count=%.20s, but File= names %zu; correct one, or leave Count out",
                         line.count, paths.count);
    vector_each (name, &names) {
        if (!add_files(loader, nodes_get(loader, *name), &paths, line.type, err))
            return false;
    }
    return true;
}

bool gres_conf_finish(struct loader *loader, struct error *err)
{
    return loader_read_beside(loader, "gres.conf", read_line, err);
}
