#include "core/lifecycle/reasons.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "core/explain/thresholds.h"
#include "core/lifecycle/access.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/pools/pool_requests.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/remedies.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"
#include "core/planner/gpu_capacity.h"
#include "core/planner/pool_limits.h"
#include "core/planner/switches.h"

/* The state of a scan of one partition's nodes, on behalf of one pending job. */
struct node_scan {
    struct core *core;
    struct arena *arena;
    int64_t now_ms;
    struct demand demand;
    struct capacity_facts *capacity;
    struct map listed, excluded;
    /* Maps a job's id to its index among the blockers, as a size_t. */
    struct map blocker_indices;
};

static void rule_out(struct node_scan *scan, enum obstacle obstacle, const struct host *host, uint64_t free)
{
    struct ruled_out *out = &scan->capacity->ruled_out[obstacle];
    arena_push(scan->arena, &out->nodes, host_name(host));
    out->max_free = MAX(out->max_free, free);
    if ((obstacle == OBSTACLE_DOWN || obstacle == OBSTACLE_DRAINED) && !out->note)
        out->note = host->stored->reason;
}

static void rule_out_as_reserved(struct node_scan *scan, const struct host *host,
                                 const struct reservation *reservation)
{
    rule_out(scan, OBSTACLE_RESERVED, host, 0);
    scan->capacity->ruled_out[OBSTACLE_RESERVED].note = reservation->name;
}

static struct blocker *blocker_for(struct node_scan *scan, uint64_t id)
{
    size_t *index = map_get_id(&scan->blocker_indices, id);
    if (!index) {
        const struct job *job = &tables_find_job(scan->core, id)->record;
        int64_t left_ms = 1000 * job->time_limit_s - job_elapsed_ms(job, scan->now_ms);
        index = arena_copy(scan->arena, &scan->capacity->blockers.count, sizeof *index);
        map_put_id(&scan->blocker_indices, id, index);
        arena_push(scan->arena, &scan->capacity->blockers,
                   (struct blocker){
                       job, .ends_in_ms = { job->time_limit_s < DURATION_UNLIMITED, MAX(left_ms, 0) } });
    }
    return &scan->capacity->blockers.items[*index];
}

/* A share of a GPU does not always record the GPU's type, so it counts for any type. */
static bool holds_gpu_type(const struct node_alloc *alloc, const char *type)
{
    return !gres_count(&alloc->gres, "gpu", NULL) || gres_count(&alloc->gres, "gpu", type);
}

/* Records the running jobs that hold what the host lacks. `lacking` has a non-zero member for each resource
 * of which the host has too little free. */
static void note_blockers(struct node_scan *scan, const struct host *host, struct amounts lacking, bool gres)
{
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        const struct node_alloc *alloc = use->alloc;
        struct amounts held = { lacking.cpus && !use->cpus_lent ? alloc->cpus : 0,
                                lacking.memory_bytes ? alloc->memory_bytes + use->measured_bytes : 0,
                                lacking.gpus && holds_gpu_type(alloc, scan->demand.asked->gpu_type)
                                    ? alloc->gpus.count
                                    : 0 };
        bool holds_gres = false;
        vector_each (wanted, &scan->demand.asked->gres)
            holds_gres |=
                gres && !gres_is_gpu_part(wanted) && gres_count(&alloc->gres, wanted->name, wanted->type);
        if (!held.cpus && !held.memory_bytes && !held.gpus && !holds_gres)
            continue;
        struct blocker *blocker = blocker_for(scan, use->job);
        arena_push(scan->arena, &blocker->nodes, host_name(host));
        blocker->cpus += held.cpus;
        blocker->memory_bytes += held.memory_bytes;
        blocker->gpus += held.gpus;
        blocker->shares_gpus = alloc->gpu_thousandths;
    }
}

static struct amounts amounts_lacking(struct amounts amounts, struct amounts capacity)
{
    return (struct amounts){ amounts.cpus - MIN(amounts.cpus, capacity.cpus),
                             amounts.memory_bytes - MIN(amounts.memory_bytes, capacity.memory_bytes),
                             amounts.gpus - MIN(amounts.gpus, capacity.gpus) };
}

static bool lacks_gres(const struct host *host, const gres_vector *asked)
{
    vector_each (wanted, asked) {
        if (!gres_is_gpu_part(wanted) && capacity_of_gres(host, wanted, CAPACITY_FREE, NULL) < wanted->count)
            return true;
    }
    return false;
}

static void examine_use(struct node_scan *scan, const struct host *host, struct amounts amounts)
{
    if (scan->demand.exclusive && host->node_uses.first) {
        rule_out(scan, OBSTACLE_OCCUPIED, host, 0);
        note_blockers(scan, host, (struct amounts){ .cpus = 1 }, false);
        return;
    }
    if (!amounts.memory_bytes)
        amounts.memory_bytes = placement_starting_memory(&scan->demand, host);
    struct amounts free = capacity_free_amounts(&scan->demand, host),
                   lacking = amounts_lacking(amounts, free);
    bool gres = lacks_gres(host, &scan->demand.asked->gres);
    if (lacking.cpus)
        rule_out(scan, OBSTACLE_CPUS, host, free.cpus);
    if (lacking.memory_bytes)
        rule_out(scan, OBSTACLE_MEMORY, host, free.memory_bytes);
    if (lacking.gpus)
        rule_out(scan, OBSTACLE_GPUS, host, free.gpus);
    if (gres)
        rule_out(scan, OBSTACLE_GRES, host, 0);
    if (resources_want_share(scan->demand.asked) &&
        !gpu_capacity_find_share(&scan->demand, host, CAPACITY_FREE, NULL, &(struct gpu_share){ 0 })) {
        rule_out(scan, OBSTACLE_GPU_SHARE, host, 0);
        lacking.gpus = 1;
    }
    if (lacking.gpus)
        closed_gpus_gather(scan->arena, host->stored, scan->demand.asked->gpu_type,
                           &scan->capacity->closed_gpus);
    note_blockers(scan, host, lacking, gres);
}

static void examine(struct node_scan *scan, const struct host *host)
{
    const struct demand *demand = &scan->demand;
    const char *name = host_name(host);
    bool lists_suffice = scan->listed.count && scan->listed.count >= demand->node_count;
    struct amounts whole = placement_capacity(demand, host, CAPACITY_CONFIGURED);
    /* A job that may spread can give a small node less than an even part. */
    struct amounts least = placement_even_amounts(demand, host, demand->max_nodes > 1 ? UINT32_MAX : 1);
    struct amounts excess = amounts_lacking(least, whole);
    struct amounts even = placement_even_amounts(demand, host, demand->node_count);
    struct amounts amounts = amounts_lacking(even, amounts_lacking(even, whole));
    const struct reserved *reserved =
        capacity_reserved_by(demand, host, span_of(scan->now_ms, demand->shortest_time_s));
    if (map_get_text(&scan->excluded, name) || (lists_suffice && !map_get_text(&scan->listed, name)))
        rule_out(scan, OBSTACLE_NODE_LIST, host, 0);
    else if (!demand_allows(demand, host))
        rule_out(scan, OBSTACLE_FEATURES, host, 0);
    else if (host_is_sized(host) && !pool_limits_rule_out(demand, host) &&
             (excess.cpus || excess.memory_bytes || excess.gpus))
        rule_out(scan, OBSTACLE_TOO_SMALL, host, 0);
    else if (host->stored->down || host->stored->drain)
        rule_out(scan, host->stored->down ? OBSTACLE_DOWN : OBSTACLE_DRAINED, host, 0);
    else if (!host_is_usable(host))
        rule_out(scan, host->power == POWER_ON ? OBSTACLE_SILENT : OBSTACLE_ABSENT, host, 0);
    else if (reserved)
        rule_out_as_reserved(scan, host, reserved->record);
    else
        examine_use(scan, host, amounts);
}

static void mark_names(struct map *set, const char *list)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector names = { 0 };
    if (list)
        hostlist_expand(&scratch, list, &names, &(struct error){ 0 });
    vector_each (name, &names)
        map_put_text(set, *name, set);
}

static int compare_blockers(const void *left, const void *right)
{
    const struct blocker *a = left, *b = right;
    int by_end = COMPARE(maybe_or(a->ends_in_ms, INT64_MAX), maybe_or(b->ends_in_ms, INT64_MAX));
    return by_end ? by_end : COMPARE(a->job->id, b->job->id);
}

/* The scan leaves out other users' nodes, and trusted nodes that the job may not use. For this job, those
 * nodes are not part of the cluster. */
static void count_nodes(struct node_scan *scan, uint32_t uid)
{
    const struct demand *demand = &scan->demand;
    mark_names(&scan->listed, demand->asked->nodelist);
    mark_names(&scan->excluded, demand->asked->exclude);
    vector_each (host, &demand->partition->members) {
        const struct node *node = (*host)->stored;
        if (maybe_or(node->owner, uid) != uid || (node->trusted && demand->avoids_trusted_hosts))
            continue;
        scan->capacity->node_count++;
        examine(scan, *host);
    }
    vector_sort(&scan->capacity->blockers, compare_blockers);
    map_free(&scan->listed, NULL);
    map_free(&scan->excluded, NULL);
    map_free(&scan->blocker_indices, NULL);
}

static void count_jobs_ahead(struct node_scan *scan, const struct live_job *job)
{
    struct core *core = scan->core;
    struct capacity_facts *capacity = scan->capacity;
    bool one_partition = core->inventory.partitions.count == 1;
    vector_each (slot, &core->slots) {
        const struct live_job *other = slot->job;
        if (!other || !other->entry.queue || other->parked || !planner_is_ahead(&other->entry, &job->entry) ||
            !(one_partition || text_list_has(other->record.spec->partition, capacity->partition)))
            continue;
        capacity->ahead_count++;
        if (capacity->ahead.count < MAX_LISTED)
            arena_push(scan->arena, &capacity->ahead, specs_export_job(other, scan->arena));
    }
}

/* Notes whether the job would fit now but for its --switches. */
static void check_switches(struct node_scan *scan, const struct live_job *job, struct window window)
{
    const struct demand *demand = &scan->demand;
    int64_t left_ms =
        job->entry.since_ms + switches_wait_ms(&scan->core->config->network, demand->asked) - scan->now_ms;
    window.max_switches = demand->asked->max_switches;
    if (window.max_switches && job->entry.queue && left_ms > 0 && scan->capacity->fits_now &&
        !placement_find(scan->arena, demand, CAPACITY_FREE, &window, &(struct placement){ 0 })) {
        scan->capacity->max_switches = window.max_switches;
        scan->capacity->switch_wait_left_ms = left_ms;
    }
}

static void scan_partition(struct node_scan *scan, const struct live_job *job)
{
    struct capacity_facts *capacity = scan->capacity;
    const struct demand *demand = &scan->demand;
    struct shape shape = queueing_shape_of(job->record.spec);
    struct placement placement;
    struct error err;
    if (!demand_work_out(scan->arena, &scan->core->inventory, &shape, capacity->partition, &scan->demand,
                         &err)) {
        capacity->unsatisfiable = arena_strdup(scan->arena, err.text);
        return;
    }
    struct amounts amounts = placement_even_amounts(demand, NULL, demand->node_count);
    const struct window owners = { job->record.spec->uid, .timeless = true, .work = &(uint64_t){ 0 } };
    *capacity = (struct capacity_facts){
        .partition = capacity->partition,
        .state = demand->partition->settings.state,
        .nodes_wanted = demand->node_count,
        .cpus = amounts.cpus,
        .memory_bytes = amounts.memory_bytes,
        .gpus = amounts.gpus,
        .whole_nodes = demand->exclusive,
        .shares_gpu = resources_want_share(demand->asked),
        .fits_when_idle = placement_find(scan->arena, demand, CAPACITY_USABLE, &owners, &placement),
        .fits_now = placement_find(scan->arena, demand, CAPACITY_FREE, &owners, &placement),
    };
    check_switches(scan, job, owners);
    count_nodes(scan, job->record.spec->uid);
    if (job->entry.queue && !job->parked)
        count_jobs_ahead(scan, job);
}

static void gather_licenses(struct core *core, struct arena *arena, struct waiting_facts *facts)
{
    vector_each (wanted, &facts->job->spec->resources.licenses) {
        uint64_t total = gres_count(&core->config->licenses, wanted->name, NULL);
        uint64_t used = gres_count(&core->inventory.used_licenses, wanted->name, NULL);
        struct license_facts license = { wanted->name, wanted->count, total - MIN(used, total), total };
        if (license.wanted <= license.free)
            continue;
        list_each (link, planner_running_jobs(core->planner)) {
            const struct job *other = CONTAINER_OF(link, struct running_job, link)->job;
            if (gres_count(&other->spec->resources.licenses, wanted->name, NULL) &&
                license.holder_count++ < MAX_LISTED)
                arena_push(arena, &license.holders, *other);
        }
        arena_push(arena, &facts->licenses, license);
    }
}

static void gather_policy(struct core *core, const struct live_job *job, struct arena *arena,
                          struct waiting_facts *facts)
{
    struct job_spec spec = *job->record.spec;
    struct error refusal;
    if (access_check(core, &spec, arena, &refusal) != REASON_NONE)
        facts->refusal = arena_strdup(arena, refusal.text);
    struct queue *whole = job->record.het_size ? het_jobs_first(core, job)->entry.queue : NULL;
    planner_breaches(core->planner, whole ? whole : job->spec->queue, facts->now_ms, arena, &facts->breaches);
    facts->reservation = planner_reservation(core->planner, job->spec->queue, facts->now_ms);
    if (facts->job->estimate)
        facts->expected_start_ms = facts->job->estimate->start_ms;
    vector_each (id, &core->policy->in_grace) {
        const struct live_job *other = tables_find_job(core, *id);
        if (other && other->attempt && other->record.allocation->preemption.by == job->record.id)
            arena_push(arena, &facts->preempting, other->record);
    }
}

bool core_gather_waiting_facts(struct core *core, uint64_t id, int64_t now_ms, struct arena *arena,
                               struct waiting_facts *facts)
{
    const struct live_job *job = tables_find_job(core, id);
    if (!job || job->attempt)
        return false;
    tables_begin_event(core, now_ms);
    inventory_lay_out(&core->inventory);
    *facts = (struct waiting_facts){ .job = core_find_job(core, id, arena),
                                     .now_ms = now_ms,
                                     .running_siblings = job->array ? job->array->running_members : 0 };
    const struct live_job *blocker = het_jobs_blocker(core, job);
    facts->blocking_part = blocker ? &blocker->record : NULL;
    gather_licenses(core, arena, facts);
    gather_policy(core, job, arena, facts);
    string_vector partitions = text_split(arena, job->record.spec->partition, ",");
    vector_each (partition, &partitions) {
        struct capacity_facts capacity = { .partition = *partition };
        scan_partition(&(struct node_scan){ core, arena, now_ms, .capacity = &capacity }, job);
        arena_push(arena, &facts->capacities, capacity);
        if (!capacity.fits_now && het_jobs_first(core, job)->entry.queue)
            pool_requests_gather_facts(core, job, &capacity.ruled_out[OBSTACLE_ABSENT].nodes, arena,
                                       &facts->pools);
    }
    /* A change to one part of a heterogeneous job need not let the others start. */
    if (job->entry.queue && !job->parked && !job->record.het_size &&
        !(job->array && tables_is_throttled(job->array)))
        remedies_search(core, job, arena, facts);
    return true;
}

struct ceiling core_partition_limits(struct core *core, const char *partition_name)
{
    inventory_lay_out(&core->inventory);
    const struct live_partition *partition = inventory_find_partition(&core->inventory, partition_name);
    struct ceiling ceiling = { 0 };
    if (!partition)
        return ceiling;
    const struct demand any = { .asked = &(struct resources){ 0 },
                                .inventory = &core->inventory,
                                .partition = partition };
    int64_t longest_s = 0;
    vector_each (host, &partition->members) {
        if ((*host)->stored->owner.set || pool_limits_rule_out(&any, *host))
            continue;
        struct amounts capacity = placement_capacity(&any, *host, CAPACITY_CONFIGURED);
        const struct node_pool *pool = pool_limits_pool_of(&core->inventory, *host);
        longest_s = MAX(longest_s, pool ? node_pool_longest_job_s(pool) : DURATION_UNLIMITED);
        ceiling.cpus = MAX(ceiling.cpus, (uint32_t)capacity.cpus);
        ceiling.memory_bytes = MAX(ceiling.memory_bytes, capacity.memory_bytes);
    }
    ceiling.time_s = maybe_or(partition->settings.max_time_s, 0);
    if (longest_s && longest_s < (ceiling.time_s ? ceiling.time_s : DURATION_UNLIMITED))
        ceiling.time_s = longest_s;
    return ceiling;
}
