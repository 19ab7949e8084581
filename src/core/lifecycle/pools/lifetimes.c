#include "core/lifecycle/pools/lifetimes.h"

#include "base/duration.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/planner/pool_limits.h"

enum {
    /* A node takes notice by its own clock, which may be this far ahead of the controller's. */
    CLOCK_SKEW_MS = 10 * 1000,
    /* A job that had this much of a node's life would get little more from a new node. */
    WHOLE_LIFE_PERCENT = 90,
};

void lifetimes_warn(const struct core *core, const struct demand *demand, struct job_spec *spec,
                    struct arena *arena)
{
    if (demand->time_limit_s < DURATION_UNLIMITED || spec->time_limit_s.set || spec->resumes)
        return;
    vector_each (each, &core->live_pools->pools) {
        const struct node_pool *pool = &(*each)->record->pool;
        if (pool->lifetime_s >= DURATION_UNLIMITED || !(*each)->nodes.count ||
            !demand_allows(demand, inventory_find_host(&core->inventory, (*each)->nodes.items[0])))
            continue;
        const char *warning =
            arena_printf(arena,
                         "the job has no time limit, but a node of pool %s ends within %s, and the job is "
                         "stopped then; with --time it gets a node that lasts",
                         pool->name, duration_text(pool->lifetime_s).text);
        if (!strings_contain(&spec->warnings, warning))
            arena_push(arena, &spec->warnings, warning);
    }
}

bool lifetimes_note_loss(const struct core *core, struct job *job)
{
    const struct allocation *allocation = job->allocation;
    const struct node_pool *pool = pool_limits_pool_of(
        &core->inventory, inventory_find_host(&core->inventory, allocation->node_allocs.items[0].node));
    if (!pool || job->time_limit_s < DURATION_UNLIMITED || !allocation->nodes_end_ms.set ||
        maybe_or(job->end_ms, core->now_ms) + CLOCK_SKEW_MS < allocation->nodes_end_ms.value)
        return false;
    int64_t had_s = (allocation->nodes_end_ms.value - allocation->start_ms) / 1000;
    bool had_whole_life = 100 * had_s >= WHOLE_LIFE_PERCENT * node_pool_longest_job_s(pool);
    /* A job that asks for a warning signal saves its work, so it gains from each further node. */
    return ++job->nodes_outlived > core->config->max_node_losses ||
           (had_whole_life && !job->spec->limit_warning.signal);
}
