#include "core/planner/demand.h"

#include "base/duration.h"
#include "core/planner/gpu_capacity.h"
#include "core/planner/placement.h"
#include "core/planner/selection.h"
#include "core/planner/unsatisfiable.h"

#include <string.h>

RECORD_TYPE(shape, FIELD(shape, partition), FIELD_IN_PLACE(shape, resources, resources),
            FIELD(shape, time_limit_s), FIELD(shape, min_time_s), FIELD(shape, reservation),
            FIELD(shape, avoids_trusted_hosts));

static bool settle_time(const struct shape *shape, struct demand *demand, struct error *err)
{
    const struct partition *partition = &demand->partition->settings;
    int64_t max_s = maybe_or(partition->max_time_s, DURATION_UNLIMITED);
    int64_t asked_s = maybe_or(shape->time_limit_s, MIN(maybe_or(partition->default_time_s, max_s), max_s));
    int64_t min_s = shape->time_limit_s.set ? MIN(maybe_or(shape->min_time_s, asked_s), asked_s)
                                            : maybe_or(shape->min_time_s, 0);
    demand->time_limit_s = MIN(MAX(asked_s, min_s), max_s);
    demand->shortest_time_s = shape->min_time_s.set ? MAX(min_s, 1) : demand->time_limit_s;
    return min_s <= max_s || error_set(err, ERR_TIME_LIMIT, "the job asks for %s, but partition %s allows %s",
                                       duration_text(min_s).text, partition->name, duration_text(max_s).text);
}

static bool has_sized_gpus(const struct live_partition *partition)
{
    vector_each (host, &partition->members) {
        if (!(*host)->stored->owner.set && gpu_capacity_largest_bytes(*host, NULL))
            return true;
    }
    return false;
}

static void settle_defaults(struct demand *demand)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->partition->settings;
    bool has_gpus = resources_gpu_count(asked, 1) > 0;
    demand->exclusive = asked->exclusive || partition->exclusive;
    demand->takes_unsized_gpus = asked->gpu_memory_bytes && !has_sized_gpus(demand->partition);
    demand->cpus_per_gpu = asked->cpus_per_gpu;
    if (!asked->cpus_per_gpu && !asked->cpus_per_task)
        demand->cpus_per_gpu = partition->default_cpus_per_gpu;
    demand->memory = asked->memory;
    if (asked->memory.basis == MEMORY_NONE && has_gpus && partition->default_memory_per_gpu_bytes.set)
        demand->memory =
            (struct memory_request){ MEMORY_PER_GPU, partition->default_memory_per_gpu_bytes.value };
    else if (asked->memory.basis == MEMORY_NONE)
        demand->memory = partition->default_memory;
}

static void settle_tasks(struct demand *demand)
{
    const struct resources *asked = demand->asked;
    bool tasks_follow_gpus = asked->gpus_per_task || asked->tasks_per_gpu;
    demand->tasks = asked->tasks || (asked->gpus && tasks_follow_gpus) ? resources_task_count(asked, 1) : 0;
    demand->loose_gpus = asked->gpus_per_node || asked->gpus_per_task ? 0 : asked->gpus;
    if (asked->tasks_per_gpu && !asked->tasks)
        demand->loose_gpus = 0;
    if (demand->tasks) {
        demand->min_node_tasks = 1;
        demand->max_node_tasks =
            asked->tasks_per_node ? MIN(asked->tasks_per_node, demand->tasks) : demand->tasks;
        /* A node takes no more tasks than its GPUs can serve. */
        if (asked->gpus_per_node && tasks_follow_gpus)
            demand->max_node_tasks =
                MIN(demand->max_node_tasks,
                    resources_task_count(&(struct resources){ .gpus = asked->gpus_per_node,
                                                              .gpus_per_task = asked->gpus_per_task,
                                                              .tasks_per_gpu = asked->tasks_per_gpu },
                                         1));
    } else {
        demand->min_node_tasks = demand->max_node_tasks = resources_task_count(asked, 1);
    }
}

static bool settle_node_counts(struct demand *demand, size_t listed, struct error *err)
{
    const struct resources *asked = demand->asked;
    const struct partition *partition = &demand->partition->settings;
    uint64_t min_count = MAX(asked->min_nodes, 1), max_count = MAX(asked->max_nodes, asked->min_nodes);
    uint64_t wanted = asked->spread && !max_count ? UINT32_MAX : max_count;
    if (!max_count) {
        min_count = MAX(MAX(min_count, listed), partition->min_nodes);
        max_count = UINT32_MAX;
    }
    if (asked->gpus && asked->gpus_per_node) {
        uint64_t for_gpus = number_divide_up(asked->gpus, asked->gpus_per_node);
        min_count = MAX(min_count, for_gpus);
        max_count = MIN(max_count, for_gpus);
    }
    if (demand->tasks) {
        min_count =
            MAX(MIN(min_count, demand->tasks), number_divide_up(demand->tasks, demand->max_node_tasks));
        max_count = MIN(max_count, demand->tasks);
    }
    if (min_count > max_count)
        return error_set(err, ERR_NODE_COUNT,
                         "at its tasks or GPUs per node the job needs %" PRIu64
                         " nodes, but it allows only %" PRIu64,
                         min_count, max_count);
    if (demand->loose_gpus && min_count > demand->loose_gpus)
        return error_set(err, ERR_GRES, "%u GPU%s cannot be spread over %" PRIu64 " nodes",
                         demand->loose_gpus, text_plural(demand->loose_gpus), min_count);

    uint64_t allowed = MIN((uint64_t)maybe_or(partition->max_nodes, UINT32_MAX), UINT32_MAX);
    if (min_count > allowed)
        return error_set(err, ERR_NODE_COUNT,
                         "the job needs %" PRIu64 " nodes, but partition %s allows %" PRIu64, min_count,
                         partition->name, allowed);
    if (max_count < partition->min_nodes)
        return error_set(err, ERR_NODE_COUNT,
                         "the job uses %" PRIu64 " node%s, but partition %s wants at least %u", max_count,
                         text_plural(max_count), partition->name, partition->min_nodes);
    demand->min_nodes = (uint32_t)MAX(min_count, partition->min_nodes);
    demand->max_nodes =
        (uint32_t)MIN(MIN(max_count, allowed), demand->loose_gpus ? demand->loose_gpus : max_count);
    demand->wanted_nodes = (uint32_t)MIN(MAX(wanted, demand->min_nodes), demand->max_nodes);
    return true;
}

static uint64_t shares_of(const struct demand *demand, const struct placement *placement,
                          enum capacity_basis basis)
{
    uint64_t thousandths = 0;
    if (!resources_want_share(demand->asked))
        return 0;
    vector_each (placed, placement) {
        struct gpu_share share;
        if (!placed->amounts.gpus && gpu_capacity_find_share(demand, placed->host, basis, NULL, &share))
            thousandths += share.thousandths;
    }
    return thousandths;
}

static bool check_fit(struct arena *arena, struct demand *demand, struct error *err)
{
    struct demand narrow = *demand;
    struct placement placement;
    narrow.wanted_nodes = narrow.min_nodes;
    /* All users share one demand, so the nodes that users have joined decide its size only if it fits on no
     * other nodes. */
    const struct window anybody = { UINT32_MAX, .timeless = true, .work = &(uint64_t){ 0 } };
    if ((demand->inventory->has_owners &&
         placement_find(arena, &narrow, CAPACITY_CONFIGURED, &anybody, &placement)) ||
        placement_find(arena, &narrow, CAPACITY_CONFIGURED, NULL, &placement)) {
        demand->node_count =
            demand->wanted_nodes > demand->min_nodes ? demand->min_nodes : (uint32_t)placement.count;
        demand->total = placement_total(&placement);
        demand->share_thousandths = shares_of(demand, &placement, CAPACITY_CONFIGURED);
        return true;
    }
    demand->node_count = demand->min_nodes;
    /* A node whose size is not yet known may turn out to be large enough. */
    vector_each (host, &demand->partition->members) {
        if (!host_is_sized(*host))
            return true;
    }
    return unsatisfiable_explain(demand, err);
}

static void note_gpu_kinds(struct arena *arena, const struct host *host, struct demand *demand)
{
    vector_each (gres, &host->hardware->gres) {
        if (gres_suits(gres, &(struct gres){ "gpu", demand->asked->gpu_type }))
            gpu_kinds_ensure(arena, &demand->gpu_kinds, gres);
    }
}

static const char *intern_text(struct inventory *inventory, const char *text)
{
    return text ? inventory_intern(inventory, text, strlen(text) + 1) : NULL;
}

static void settle_gpu_kinds(struct arena *arena, struct inventory *inventory, struct demand *demand)
{
    if (!demand->total.gpus && !demand->share_thousandths)
        return;
    vector_each (host, &demand->required)
        note_gpu_kinds(arena, *host, demand);
    for (size_t i = 0; demand->required.count < demand->max_nodes && i < demand->choices.count; i++) {
        host_set_each (host, inventory, demand->choices.items[i])
            note_gpu_kinds(arena, host, demand);
    }
    gres_vector *kinds = &demand->gpu_kinds;
    vector_each (kind, kinds)
        *kind = (struct gres){ "gpu", intern_text(inventory, kind->type), 0,
                               intern_text(inventory, kind->model) };
    *kinds = (gres_vector){ inventory_intern(inventory, kinds->items, kinds->count * sizeof *kinds->items),
                            kinds->count };
}

static struct job_size billed(const struct demand *demand, struct job_size size)
{
    size.billing_thousandths =
        job_size_billing(&size, demand->asked, demand->partition->settings.billing_weights,
                         demand->inventory->config->policy.bills_largest);
    return size;
}

bool demand_work_out(struct arena *arena, struct inventory *inventory, const struct shape *shape,
                     const char *partition, struct demand *demand, struct error *err)
{
    *demand = (struct demand){ .asked = &shape->resources,
                               .inventory = inventory,
                               .partition = inventory_find_partition(inventory, partition),
                               .partition_name = inventory_intern(inventory, partition, strlen(partition)),
                               .reservation = shape->reservation,
                               .avoids_trusted_hosts = shape->avoids_trusted_hosts };
    if (!demand->partition)
        return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them",
                         partition);
    struct node_lists lists;
    settle_defaults(demand);
    settle_tasks(demand);
    if (!unsatisfiable_check_names(inventory, demand->asked, err) ||
        !selection_read_lists(arena, inventory, demand->asked, &lists, err) ||
        !settle_time(shape, demand, err) || !settle_node_counts(demand, lists.listed_count, err) ||
        !selection_settle(arena, inventory, &lists, demand, err) || !check_fit(arena, demand, err))
        return false;
    settle_gpu_kinds(arena, inventory, demand);
    demand->billing_thousandths = billed(demand, demand_size(demand)).billing_thousandths;
    return true;
}

struct job_size demand_size(const struct demand *demand)
{
    return (struct job_size){ demand->total.cpus,          demand->total.gpus,
                              demand->total.memory_bytes,  demand->node_count,
                              demand->time_limit_s,        demand->share_thousandths,
                              demand->billing_thousandths, .gpu_kinds = demand->gpu_kinds };
}

struct job_size demand_size_as_placed(const struct demand *demand, const struct placement *placement)
{
    struct amounts total = placement_total(placement);
    return billed(demand,
                  (struct job_size){ total.cpus, total.gpus, total.memory_bytes, placement->count,
                                     demand->time_limit_s, shares_of(demand, placement, CAPACITY_FREE),
                                     .gpu_kinds = demand->gpu_kinds });
}

struct job_size demand_size_in_detail(struct arena *arena, const struct demand *demand,
                                      const struct placement *placement)
{
    struct job_size size = { .limit_s = demand->time_limit_s, .is_placed = true };
    vector_each (placed, placement) {
        struct node_alloc alloc = placement_alloc(arena, demand, placed);
        job_size_add_node(arena, &size, &alloc, placed->host->hardware);
    }
    return billed(demand, size);
}

bool demand_allows(const struct demand *demand, const struct host *host)
{
    bool found = false;
    vector_each (each, &demand->required)
        found |= *each == host;
    vector_each (hosts, &demand->choices)
        found |= host_set_has(*hosts, host);
    return found;
}
