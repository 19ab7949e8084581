/* reach.c: works out which nodes a shape could ever use. A GPU model, a feature, a list of nodes or a large
 * amount of memory may confine jobs to a few nodes, and then their wait says nothing about the others. */
#include "core/planner/parts.h"

static void add_host(struct reach *reach, const struct demand *demand, struct host *host)
{
    uint64_t gpus = gres_count(&host->hardware->gres, "gpu", NULL);
    if (!demand_allows(demand, host) || !placement_suits(demand, host)) {
        reach->is_confined |= gpus || !reach->wants_gpus;
    } else if (!host_set_has(reach->hosts, host)) {
        host_set_put(reach->hosts, host, true);
        reach->total.cpus += host->hardware->cpus;
        reach->total.gpus += gpus;
    }
}

const struct reach *reach_of(struct planner *planner, struct queue *queue)
{
    struct shape_class *class = queue->class;
    struct reach *reach = &class->reach;
    queue_refresh(planner, queue);
    if (reach->hosts && reach->generation == class->generation)
        return reach;
    free(reach->hosts);
    *reach = (struct reach){ .generation = class->generation,
                             .hosts = xcalloc(planner->inventory->set_words + 1, sizeof(host_set)),
                             .wants_gpus = class->kind == &class->partition_queues->gpu_jobs };
    vector_each (demand, &class->demands) {
        vector_each (host, &demand->partition->members)
            add_host(reach, demand, *host);
        planner->work += demand->partition->members.count;
    }
    return reach;
}

bool reach_covers(struct planner *planner, struct queue *queue, struct queue *other)
{
    const struct reach *own = reach_of(planner, queue);
    if (!own->is_confined)
        return true;
    const host_set *hosts = reach_of(planner, other)->hosts;
    for (size_t i = 0; i < planner->inventory->set_words; i++) {
        if (hosts[i] & ~own->hosts[i])
            return false;
    }
    return true;
}
