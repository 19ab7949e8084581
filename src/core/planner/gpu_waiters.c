#include "core/planner/gpu_waiters.h"

#include "core/planner/parts.h"

static bool wants_gpus_of(const struct demand *demand, const struct node_use *use,
                          const struct window *window)
{
    const struct node_alloc *alloc = use->alloc;
    const char *type = demand->asked->gpu_type;
    if (!use->host || !alloc->gpus.count || !host_set_has(demand->partition->set, use->host) ||
        !demand_allows(demand, use->host))
        return false;
    struct amounts usable = capacity_for(demand, use->host, CAPACITY_USABLE, window);
    if (resources_want_share(demand->asked))
        return usable.cpus && !capacity_has_gres(demand, use->host, CAPACITY_FREE, window);
    uint64_t needed = MAX(placement_even_amounts(demand, use->host, demand->node_count).gpus, 1);
    return usable.gpus >= needed && capacity_free_amounts(demand, use->host).gpus < needed &&
           (!type || alloc->gpu_thousandths || gres_count(&alloc->gres, "gpu", type));
}

static bool waits_for(struct planner *planner, const struct queue *queue, const struct demand *demand,
                      const struct running_job *running, int64_t now_ms)
{
    if (!demand->total.gpus && !resources_want_share(demand->asked))
        return false;
    AUTO_ARENA struct arena scratch = { 0 };
    struct window window = try_start_window(planner, queue, span_of(now_ms, demand->shortest_time_s));
    for (size_t i = 0; i < running->job->allocation->node_allocs.count; i++) {
        /* A job that fits elsewhere is only waiting for the next round. */
        if (wants_gpus_of(demand, &running->node_uses[i], &window))
            return try_start_is_open(planner, queue, demand, now_ms) &&
                   !placement_find(&scratch, demand, CAPACITY_FREE, &window, &(struct placement){ 0 });
    }
    return false;
}

bool gpu_waiters_exist(struct planner *planner, const struct running_job *running, int64_t now_ms)
{
    inventory_lay_out(planner->inventory);
    map_each (entry, &planner->queues) {
        struct queue *queue = entry->value;
        if (!queue_head(queue))
            continue;
        queue_refresh(planner, queue);
        const queue_vector parts = queue->het ? queue->het->parts : (queue_vector){ &queue, 1 };
        vector_each (part, &parts) {
            vector_each (demand, &(*part)->class->demands) {
                if (waits_for(planner, *part, demand, running, now_ms))
                    return true;
            }
        }
    }
    return false;
}
