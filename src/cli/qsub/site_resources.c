#include "cli/qsub/site_resources.h"

#include "base/size.h"
#include "cli/common/spelling.h"
#include "model/resource_alias.h"
#include "model/site_names.h"

#include <ctype.h>
#include <string.h>

/* Sites have many names for the same few resources. A NULL means that the dialect has no such resource. */
static const struct {
    const char *names, *in_grid_engine, *in_pbs;
} common_names[] = {
    { "mem,memory,rmem,ram,real_memory,mem_req,mem_requested,mem_reserve,mem_token,mres,tmem,vmem,rss",
      "h_vmem", "mem" },
    { "h_vmem,h_rmem,h_rss,h_data,mem_free,m_mem_free,virtual_free,vf,ram.c,mem_per_core,mem_per_cpu,pmem,"
      "pvmem,mppmem",
      "h_vmem", "pmem" },
    { "walltime,wall_time,h_rt,d_rt,time,runtime", "h_rt", "walltime" },
    { "ncpus,cpus,cores,ncores,num_cpus,ncpu,threads,nthreads,slots", "slots", "ncpus" },
    { "np,procs", "slots", "procs" },
    { "mppwidth,size", NULL, "procs" },
    { "gpu,gpus,ngpu,ngpus,num_gpu,num_gpus,gpu_card", "gpu", "ngpus" },
    { "gpu_type,gputype,gpu_model,gpumodel,gpu_name,accelerator_model", "gpu_type", "gpu_type" },
    { "gpu_mem,gpumem,gpu_memory,gpu_ram,gmem,vram", "gpu_mem", "gpu_mem" },
};

bool site_resource_is_feature(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (text_list_has(node->features, name))
            return true;
    }
    return false;
}

void site_resource_require(struct arena *arena, const char **constraint, const char *feature)
{
    *constraint = *constraint ? arena_printf(arena, "%s&%s", *constraint, feature) : feature;
}

static bool has_gres(const struct cluster_page *cluster, const char *name)
{
    vector_each (node, &cluster->nodes) {
        if (gres_count(&node->hardware.gres, name, NULL))
            return true;
    }
    return false;
}

/* The value may be a fraction, which is how a parallel job asks for one unit of a resource that is counted
 * for each slot. */
static bool add_count(struct arena *arena, const char *name, const char *value, uint32_t times,
                      gres_vector *list, struct error *err)
{
    char *end = NULL;
    double each = text_equal_nocase(value, "true") ? 1 : strtod(value, &end);
    uint64_t with_unit = 0;
    if (end && (*end || !(each >= 0 && each < (double)UINT32_MAX))) {
        if (!size_parse(value, 1, &with_unit, err))
            return error_set(err, ERR_INVALID, "attribute \"%.60s\" is not a numeric value: \"%.40s\"", name,
                             value);
        each = 0;
    }
    uint64_t count = with_unit ? number_multiply(with_unit, times) : (uint64_t)(each * times + 0.99);
    if (count)
        arena_push(arena, list, (struct gres){ name, NULL, count });
    return true;
}

static bool is_sites_own(const struct cluster_page *cluster, const char *name)
{
    return !text_equal(name, "gpu") && (gres_count(&cluster->licenses, name, NULL) ||
                                        has_gres(cluster, name) || site_resource_is_feature(cluster, name));
}

static const char *alias_of(struct cluster_cache *cache, const char *name)
{
    resource_alias_vector aliases = { 0 };
    resource_aliases_parse(cache->arena, cluster_cache_setting(cache, "ResourceAlias"), &aliases,
                           &(struct error){ 0 });
    return resource_alias_meaning(&aliases, name);
}

bool site_resource_is_defined(struct cluster_cache *cache, const char *name)
{
    const struct cluster_page *cluster =
        cache->offline ? NULL : cluster_cache_cluster(cache, &(struct error){ 0 });
    return cluster && (is_sites_own(cluster, name) || alias_of(cache, name) != name);
}

const char *site_resource_meaning(struct cluster_cache *cache, enum dialect dialect, const char *name)
{
    const struct cluster_page *cluster =
        cache->offline ? NULL : cluster_cache_cluster(cache, &(struct error){ 0 });
    if (cluster && is_sites_own(cluster, name))
        return name;
    name = cluster ? alias_of(cache, name) : name;
    if (cluster && is_sites_own(cluster, name))
        return name;
    char *lower = arena_strdup(cache->arena, name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (size_t i = 0; i < COUNT_OF(common_names); i++) {
        if (text_list_has(common_names[i].names, lower))
            return text_or(dialect == DIALECT_PBS ? common_names[i].in_pbs : common_names[i].in_grid_engine,
                           name);
    }
    return name;
}

static const char *as_option(struct arena *arena, const char *setting)
{
    char *value = arena_strdup(arena, setting);
    const char *name = strsep(&value, "=");
    return arena_printf(arena, "-l %s", text_equal_nocase(value, "true") ? name : setting);
}

bool site_resource_add(struct cluster_cache *cache, const char *name, const char *value, uint32_t per_host,
                       uint32_t per_job, struct qsub_request *request, struct error *err)
{
    struct arena *arena = cache->arena;
    struct resources *resources = &request->submission.spec.resources;
    const struct cluster_page *cluster = cache->offline ? NULL : cluster_cache_cluster(cache, err);
    if (!cluster)
        return cache->offline;
    const char *meaning = site_resource_meaning(cache, request->qsub.dialect, name);
    const char *setting = arena_printf(arena, "%s=%s", name, value);
    if (gres_count(&cluster->licenses, meaning, NULL))
        return add_count(arena, meaning, value, per_job, &resources->licenses, err);
    if (has_gres(cluster, meaning))
        return add_count(arena, meaning, value, per_host, &resources->gres, err);
    if (site_resource_is_feature(cluster, meaning)) {
        site_resource_require(arena, &resources->constraint, meaning);
        return text_equal_nocase(value, "true") || text_equal(value, "1") ||
               error_set(err, ERR_INVALID,
                         "%.60s is a feature, which can only be asked for; write %.60s=true", name, name);
    }
    if (text_equal(meaning, "gpu_mem"))
        return size_parse(value, MIB, &resources->gpu_memory_bytes, err) || error_wrap(err, "-l %.60s", name);
    /* PBS sites name a kind of node with a resource whose value is text, as in model=ivy. */
    const char *kind = site_resource_is_feature(cluster, value) ? value : alias_of(cache, value);
    if (request->qsub.dialect == DIALECT_PBS && site_resource_is_feature(cluster, kind))
        site_resource_require(arena, &resources->constraint, kind);
    else if (text_equal(meaning, "gpu_type"))
        resources->gpu_type = value;
    else if (text_equal(meaning, RESOURCE_ALIAS_NONE))
        arena_push(arena, &request->warnings, site_name_label_warning(arena, as_option(arena, setting)));
    else
        arena_push(arena, &request->unknown_resources, setting);
    return true;
}

/* Takes a request such as coproc_v100=2, if a word of its name is one of the cluster's GPU types. */
static bool take_as_gpus(struct arena *arena, const struct site_names *site, const char *name,
                         const char *value, struct resources *resources)
{
    string_vector words = text_split(arena, name, "_-");
    uint32_t count = 1;
    if (!text_equal_nocase(value, "true") && !(number_parse_u32(value, &count) && count))
        return false;
    vector_each (word, &words) {
        if (!strings_contain(&site->gpu_types, *word))
            continue;
        resources->gpu_type = *word;
        if (!resources->gpus_per_task)
            resources->gpus_per_node = MAX(resources->gpus_per_node, count);
        return true;
    }
    return false;
}

/* If to take the request as a label would leave the job with less than it needs, returns what to write. */
static const char *cure_for(struct arena *arena, const struct site_names *site, const char *name,
                            const char *value, const struct resources *resources)
{
    static const char *const essentials[] = { "h_rt",   "h_vmem", "mem_free", "walltime",
                                              "select", "nodes",  "ncpus" };
    bool declines = text_equal(value, "0") || text_equal_nocase(value, "false");
    if (site_name_suggests_gpu(text_equal(name, "gres") ? value : name) && !declines &&
        !resources_gpu_count(resources, 1) && !resources->gpu_memory_bytes)
        return arena_printf(arena, "ask for GPUs with -l gpu=N (%s)", site_names_describe_gpus(arena, site));
    for (size_t i = 0; i < COUNT_OF(essentials); i++) {
        if (!text_equal(name, essentials[i]) && spelling_is_near(name, essentials[i]))
            return arena_printf(arena, "write %s for %.60s", essentials[i], name);
    }
    return NULL;
}

/* The controller never sees a job that is refused here, so this adds the names that it would refuse. */
static void add_other_unknowns(struct cluster_cache *cache, const struct site_names *site,
                               const struct job_spec *spec, string_vector *clauses)
{
    bool has_queue =
        !spec->partition || strchr(spec->partition, ',') || cluster_cache_accepts_any_name(cache);
    vector_each (partition, &cache->cluster->partitions)
        has_queue |= text_equal(partition->name, spec->partition);
    if (!has_queue)
        arena_push(cache->arena, clauses,
                   arena_printf(cache->arena, "the queue \"%.60s\" is unknown too", spec->partition));
    const char *type = spec->resources.gpu_type;
    if (type && !strings_contain(&site->gpu_types, type) && alias_of(cache, type) == type)
        arena_push(cache->arena, clauses,
                   arena_printf(cache->arena, "the GPU type \"%.60s\" is unknown too, and %s", type,
                                site_names_describe_gpus(cache->arena, site)));
}

static bool settle_unknown(struct cluster_cache *cache, struct qsub_request *request, struct error *err)
{
    struct arena *arena = cache->arena;
    struct resources *resources = &request->submission.spec.resources;
    struct site_names site = { .declares = cache->cluster->licenses.count > 0 };
    vector_each (node, &cache->cluster->nodes)
        site_names_add_node(arena, &site, node->features, &node->hardware.gres);
    bool is_pbs = request->qsub.dialect == DIALECT_PBS;
    string_vector refused = { 0 }, clauses = { 0 };
    arena_push(arena, &clauses,
               is_pbs ? "`pbsnodes -a` lists what the nodes have" : "`qconf -sc` lists them");
    vector_each (setting, &request->unknown_resources) {
        char *value = arena_strdup(arena, *setting);
        const char *name = strsep(&value, "=");
        if (take_as_gpus(arena, &site, name, value, resources))
            continue;
        const char *cure = cure_for(arena, &site, name, value, resources);
        if (cure && !strings_contain(&clauses, cure))
            arena_push(arena, &clauses, cure);
        if (cure || site.declares)
            arena_push(arena, &refused, arena_printf(arena, is_pbs ? "%.60s" : "\"%.60s\"", name));
        else
            arena_push(arena, &request->warnings, site_name_label_warning(arena, as_option(arena, *setting)));
    }
    if (!refused.count)
        return true;
    add_other_unknowns(cache, &site, &request->submission.spec, &clauses);
    return error_set(err, ERR_GRES, "%s %s; %s", is_pbs ? "Unknown resource:" : "unknown resource",
                     text_join(arena, &refused, ", "), text_join(arena, &clauses, "; "));
}

bool site_resources_settle(struct cluster_cache *cache, struct qsub_request *request, struct error *err)
{
    struct resources *resources = &request->submission.spec.resources;
    /* A job that names a type of GPU wants one. */
    if (resources->gpu_type && !resources_gpu_count(resources, 1) && !resources->gpu_memory_bytes)
        resources->gpus_per_node = 1;
    return !request->unknown_resources.count || settle_unknown(cache, request, err);
}
