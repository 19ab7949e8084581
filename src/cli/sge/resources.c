/* Turns Grid Engine's slots, complexes and queues into the resources and partitions of a job_spec. */
#include "cli/sge/request.h"

#include "base/duration.h"
#include "base/pattern.h"
#include "cli/qsub/site_resources.h"
#include "cli/sge/complexes.h"
#include "cli/sge/queue_instances.h"
#include "model/parallel_environment.h"

#include <signal.h>
#include <string.h>

enum {
    NOTIFY_S = 60, /* If there is no h_rt, the job is killed this long after the warning of s_rt. */
};

struct resolver {
    struct cluster_cache *cache;
    struct qsub_request *request;
    struct resources *resources;
    /* host_slots is 1 if the number on each host is not known until the job starts. */
    uint32_t slots, host_slots;
    uint32_t hosts, cpus_per_host; /* These are -l nodes and -l ppn, which some sites define. */
    uint64_t slot_bytes, host_bytes;
    struct maybe warning_s;
    const char *queues;
    string_vector site_resources;
};

static void require_hosts(struct arena *arena, struct resources *resources, const char *pattern)
{
    const char *earlier = resources->host_pattern;
    resources->host_pattern = earlier ? arena_printf(arena, "(%s)&(%s)", earlier, pattern) : pattern;
}

static void take_complex(struct resolver *resolver, const struct complex *complex, const char *value,
                         uint64_t number)
{
    struct arena *arena = resolver->cache->arena;
    struct qsub_request *request = resolver->request;
    struct resources *resources = resolver->resources;
    bool infinite = number == UINT64_MAX;
    switch (complex->meaning) {
    case MEANS_NOTHING:
        arena_push(
            arena, &request->warnings,
            arena_printf(arena, "-l %s has no effect: ask for what the job needs itself", complex->name));
        break;
    case MEANS_TIME_LIMIT:
        request->submission.spec.time_limit_s =
            maybe_of(infinite ? DURATION_UNLIMITED : MAX((int64_t)number, 1));
        break;
    case MEANS_TIME_WARNING:
        resolver->warning_s = (struct maybe){ !infinite, (int64_t)number };
        break;
    case MEANS_SLOT_MEMORY:
        resolver->slot_bytes = MAX(resolver->slot_bytes, infinite ? 0 : number);
        break;
    case MEANS_HOST_MEMORY:
        resolver->host_bytes = infinite ? 0 : number;
        break;
    case MEANS_PROCESS_LIMIT:
        arena_push(arena, &request->context.limits, (struct process_limit){ complex->resource, number });
        break;
    case MEANS_GPUS:
        resources->gpus_per_node = (uint32_t)number;
        break;
    case MEANS_GPU_TYPE:
        resources->gpu_type = value;
        break;
    case MEANS_SLOTS:
        resolver->slots = MAX((uint32_t)number, 1);
        break;
    case MEANS_EXCLUSIVE:
        resources->exclusive = number;
        break;
    case MEANS_ARCHITECTURE:
        resources->architecture = value;
        break;
    case MEANS_HOSTS:
        require_hosts(arena, resources, value);
        break;
    case MEANS_QUEUES:
        resolver->queues = text_or(resolver->queues, value);
        break;
    }
}

/* Takes nodes=N, ppn=M and nodes=N:ppn=M, unless this cluster gives the name a meaning of its own. */
static bool take_hosts(struct resolver *resolver, const char *name, const char *value)
{
    if (!text_list_has("nodes,ppn", name) || !value || site_resource_is_defined(resolver->cache, name))
        return false;
    if (text_equal(name, "ppn"))
        return number_parse_u32(value, &resolver->cpus_per_host);
    uint64_t hosts;
    if (!number_scan(&value, UINT32_MAX, &hosts) ||
        (*value && !number_parse_u32(text_or(text_after(value, ":ppn="), ""), &resolver->cpus_per_host)))
        return false;
    resolver->hosts = (uint32_t)hosts;
    return true;
}

static bool read_complexes(struct resolver *resolver, struct error *err)
{
    vector_each (setting, &resolver->request->qsub.resources) {
        char *value = arena_strdup(resolver->cache->arena, *setting);
        const char *name = strsep(&value, "=");
        if (take_hosts(resolver, name, value))
            continue;
        const struct complex *complex = complex_find(name);
        if (!complex)
            complex = complex_find(site_resource_meaning(resolver->cache, DIALECT_GRID_ENGINE, name));
        uint64_t number;
        if (!complex)
            arena_push(resolver->cache->arena, &resolver->site_resources, *setting);
        else if (complex_read(complex, text_or(value, ""), &number, err))
            take_complex(resolver, complex, value, number);
        else
            return false;
    }
    return true;
}

static void resolve_time(const struct resolver *resolver)
{
    struct job_spec *spec = &resolver->request->submission.spec;
    if (!resolver->warning_s.set)
        return;
    int64_t warning_s = resolver->warning_s.value;
    int64_t limit_s = MIN(maybe_or(spec->time_limit_s, DURATION_UNLIMITED), warning_s + NOTIFY_S);
    spec->time_limit_s = maybe_of(limit_s);
    if (warning_s < limit_s)
        spec->limit_warning = (struct limit_warning){ SIGUSR1, (uint32_t)(limit_s - warning_s), true };
}

static void resolve_memory(const struct resolver *resolver)
{
    if (resolver->host_bytes > number_multiply(resolver->slot_bytes, resolver->host_slots))
        resolver->resources->memory = (struct memory_request){ MEMORY_PER_NODE, resolver->host_bytes };
    else if (resolver->slot_bytes)
        resolver->resources->memory = (struct memory_request){ MEMORY_PER_CPU, resolver->slot_bytes };
}

/* Appends the partitions that one name or pattern means. If the pattern means any partition at all, sets
 * *any. */
static bool match_queue(struct cluster_cache *cache, const char *pattern, string_vector *partitions,
                        bool *any, struct error *err)
{
    bool is_name = pattern_is_literal(pattern);
    if (*pattern && is_name && cluster_cache_accepts_any_name(cache)) {
        arena_push(cache->arena, partitions, pattern);
        return true;
    }
    if (!*pattern || cluster_cache_accepts_any_name(cache))
        return *any = true;
    const struct cluster_page *cluster = cluster_cache_cluster(cache, err);
    if (!cluster)
        return false;
    size_t matched = 0;
    vector_each (partition, &cluster->partitions) {
        if (!sge_queue_matches(pattern, partition->name))
            continue;
        matched++;
        if (!strings_contain(partitions, partition->name))
            arena_push(cache->arena, partitions, partition->name);
    }
    /* all.q is the queue that every Grid Engine cluster starts with. */
    *any |= (!is_name && matched == cluster->partitions.count) || (!matched && text_equal(pattern, "all.q"));
    return matched || *any ||
           error_set(err, ERR_NO_PARTITION,
                     "Job was rejected because job requests unknown queue \"%.60s\"; `qconf -sql` lists them",
                     pattern);
}

static bool resolve_queues(struct resolver *resolver, struct error *err)
{
    struct arena *arena = resolver->cache->arena;
    string_vector items = text_split(arena, resolver->queues, ", "), partitions = { 0 }, hosts = { 0 },
                  groups = { 0 };
    bool any = false;
    vector_each (item, &items) {
        char *host = arena_strdup(arena, *item);
        if (!match_queue(resolver->cache, strsep(&host, "@"), &partitions, &any, err) ||
            (host && !pattern_check(host, err)))
            return false;
        if (host && !text_equal(host, "@allhosts"))
            arena_push(arena, *host == '@' ? &groups : &hosts, host + (*host == '@'));
    }
    resolver->request->submission.spec.partition =
        any || !partitions.count ? NULL : text_join(arena, &partitions, ",");
    if (hosts.count && hosts.count == items.count)
        require_hosts(arena, resolver->resources, text_join(arena, &hosts, "|"));
    else if (groups.count && groups.count == items.count)
        site_resource_require(arena, &resolver->resources->constraint,
                              arena_printf(arena, "(%s)", text_join(arena, &groups, "|")));
    else if (hosts.count || groups.count)
        arena_push(arena, &resolver->request->warnings,
                   "the hosts in -q have no effect: give every queue a host, or every one a host group");
    return true;
}

static bool find_environment(struct cluster_cache *cache, const char *name,
                             struct parallel_environment *found, struct error *err)
{
    parallel_environment_vector known = { 0 };
    if ((!cache->offline && !cluster_cache_client(cache, err)) ||
        !parallel_environments_parse(cache->arena, cluster_cache_setting(cache, "ParallelEnvironments"),
                                     &known, err))
        return false;
    vector_each (environment, &known) {
        *found = *environment;
        if (pattern_matches(name, environment->name))
            return true;
    }
    *found =
        (struct parallel_environment){ name, strstr(name, "mpi") ? ALLOCATE_FILL_UP : ALLOCATE_ONE_HOST };
    return cluster_cache_accepts_any_name(cache) ||
           error_set(err, ERR_INVALID,
                     "job rejected: the requested parallel environment \"%.60s\" "
                     "does not exist; `qconf -spl` lists them",
                     name);
}

/* Returns how many slots the job's queue has free now, either on its freest host or on all hosts together. */
static uint64_t free_slots(struct cluster_cache *cache, const char *partitions, bool on_one_host)
{
    const struct cluster_page *cluster =
        cache->offline ? NULL : cluster_cache_cluster(cache, &(struct error){ 0 });
    const char *queue = NULL;
    uint64_t slots = 0;
    for (size_t i = 0; cluster && !queue && i < cluster->partitions.count; i++) {
        const struct partition *partition = &cluster->partitions.items[i];
        if (partitions && !cluster_cache_accepts_any_name(cache) ? text_list_has(partitions, partition->name)
                                                                 : partition->is_default)
            queue = partition->name;
    }
    for (size_t i = 0; queue && i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        uint64_t spare = qsub_free_cpus(node);
        if (strings_contain(&node->partitions, queue))
            slots = on_one_host ? MAX(slots, spare) : slots + spare;
    }
    return slots;
}

/* If -pe gives a range, the job gets as many slots as are free at its submission, within that range. */
static bool choose_slots(struct resolver *resolver, const struct parallel_environment *environment,
                         struct error *err)
{
    const char *range = text_or(resolver->request->qsub.slot_range, ""), *at = range;
    uint64_t min = 1, max = UINT32_MAX, unit = MAX(environment->slots_per_host, 1);
    bool has_least = number_scan(&at, UINT32_MAX, &min), is_range = *at == '-';
    bool has_most = is_range && (at++, number_scan(&at, UINT32_MAX, &max));
    min = has_least ? min : 1;
    max = has_most ? max : is_range ? UINT32_MAX : min;
    if (*at || !(has_least || has_most) || !min || max < min)
        return error_set(err, ERR_SYNTAX,
                         "Numerical value invalid in the slots \"%.40s\"; write 4, 2-8 or 2-", range);
    uint64_t spare = min == max ? 0
                                : free_slots(resolver->cache, resolver->request->submission.spec.partition,
                                             environment->rule == ALLOCATE_ONE_HOST);
    uint64_t slots = MAX(MIN(spare, max) / unit, number_divide_up(min, unit)) * unit;
    resolver->slots = (uint32_t)slots;
    return slots <= max || error_set(err, ERR_INVALID,
                                     "%.60s gives %" PRIu64 " slots on each host; ask for a multiple of that",
                                     environment->name, unit);
}

static bool resolve_slots(struct resolver *resolver, struct error *err)
{
    struct qsub_spec *qsub = &resolver->request->qsub;
    struct resources *resources = resolver->resources;
    struct parallel_environment environment = { .rule = ALLOCATE_ONE_HOST };
    uint32_t hosts = MAX(resolver->hosts, 1);
    if (resolver->cpus_per_host)
        resolver->slots = (uint32_t)MIN((uint64_t)hosts * resolver->cpus_per_host, UINT32_MAX);
    uint32_t by_resource = resolver->slots;
    /* A job that counts only hosts wants the whole of each. */
    resources->exclusive |=
        resolver->hosts && by_resource == 1 && !resolver->cpus_per_host && !qsub->parallel_environment;
    if (qsub->parallel_environment &&
        (!find_environment(resolver->cache, qsub->parallel_environment, &environment, err) ||
         !choose_slots(resolver, &environment, err)))
        return false;
    if (by_resource > 1 && by_resource != resolver->slots)
        arena_push(resolver->cache->arena, &resolver->request->warnings,
                   arena_printf(
                       resolver->cache->arena,
                       "-l slots asks for %u and -pe for %u, which the job gets; leave out one of the counts",
                       by_resource, resolver->slots));
    qsub->parallel_environment = environment.name;
    if (hosts > 1) {
        resources->min_nodes = resources->max_nodes = hosts;
        resolver->slots = MAX(resolver->slots, hosts);
        environment = (struct parallel_environment){ .rule = ALLOCATE_FILL_UP,
                                                     .slots_per_host =
                                                         (uint32_t)number_divide_up(resolver->slots, hosts) };
    }
    if (environment.rule == ALLOCATE_ONE_HOST) {
        resources->cpus_per_task = resolver->host_slots = resolver->slots;
        return true;
    }
    resources->tasks = resolver->slots;
    resources->cpus_per_task = 1;
    resources->tasks_per_node = environment.slots_per_host;
    resources->spread = environment.rule == ALLOCATE_ROUND_ROBIN;
    resolver->host_slots = MAX(environment.slots_per_host, 1);
    return true;
}

static bool resolve_site_resources(struct resolver *resolver, struct error *err)
{
    struct cluster_cache *cache = resolver->cache;
    vector_each (setting, &resolver->site_resources) {
        char *value = arena_strdup(cache->arena, *setting);
        const char *name = strsep(&value, "=");
        bool once = text_list_has(cluster_cache_setting(cache, "PerJobResources"), name);
        if (!site_resource_add(cache, name, text_or(value, "TRUE"), once ? 1 : resolver->host_slots,
                               once ? 1 : resolver->slots, resolver->request, err))
            return false;
    }
    vector_each (setting, &resolver->request->qsub.soft_resources) {
        const char *name = arena_copy(cache->arena, *setting, strcspn(*setting, "="));
        const struct cluster_page *cluster = cache->offline ? NULL : cluster_cache_cluster(cache, err);
        if (cluster && site_resource_is_feature(cluster, name))
            site_resource_require(cache->arena, &resolver->resources->prefer, name);
        else if (cluster || complex_find(name))
            arena_push(
                cache->arena, &resolver->request->warnings,
                arena_printf(cache->arena, "-soft -l %s has no effect: only a feature can be a wish", name));
    }
    return site_resources_settle(cache, resolver->request, err);
}

bool sge_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err)
{
    struct job_spec *spec = &request->submission.spec;
    spec->resources = (struct resources){ 0 };
    spec->time_limit_s = (struct maybe){ 0 };
    spec->limit_warning = (struct limit_warning){ 0 };
    struct resolver resolver = { cache, request, &spec->resources, .slots = 1,
                                 .queues = request->qsub.queues };
    if (!read_complexes(&resolver, err))
        return false;
    /* Each step runs even after a refusal, so that the user can mend every unknown name at once. */
    bool (*const steps[])(struct resolver *, struct error *) = { resolve_queues, resolve_slots,
                                                                 resolve_site_resources };
    bool resolved = true;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct error refusal;
        if (steps[i](&resolver, &refusal))
            continue;
        if (resolved || qsub_is_unreachable(&refusal))
            *err = refusal;
        else
            error_fill(err, err->code, "%s; %s", err->text, refusal.text);
        resolved = false;
    }
    resolve_time(&resolver);
    resolve_memory(&resolver);
    return resolved;
}
