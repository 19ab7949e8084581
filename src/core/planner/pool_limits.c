#include "core/planner/pool_limits.h"

#include "base/duration.h"

const struct node_pool *pool_limits_pool_of(const struct inventory *inventory, const struct host *host)
{
    return host && host->config && host->config->pool
               ? config_find_pool(inventory->config, host->config->pool)
               : NULL;
}

bool pool_limits_is_own_host(const struct host *host)
{
    const struct machine *machine = host->stored->machine;
    return !host->config && machine && machine->folder_id && !machine->address;
}

bool pool_limits_rule_out(const struct demand *demand, const struct host *host)
{
    const struct node_pool *pool = pool_limits_pool_of(demand->inventory, host);
    if (pool)
        return !node_pool_lasts_for(pool, demand->shortest_time_s);
    if (!host->stored->drain || !pool_limits_is_own_host(host))
        return false;
    vector_each (each, &demand->inventory->config->pools) {
        if (node_pool_is_queued(each))
            return true;
    }
    return false;
}

bool pool_limits_check_time(const struct demand *demand, struct error *err)
{
    const struct node_pool *longest = NULL;
    vector_each (host, &demand->partition->members) {
        const struct node_pool *pool = pool_limits_pool_of(demand->inventory, *host);
        if (pool && demand_allows(demand, *host) && !node_pool_lasts_for(pool, demand->shortest_time_s) &&
            (!longest || pool->lifetime_s > longest->lifetime_s))
            longest = pool;
    }
    return !longest ||
           error_set(
               err, ERR_TIME_LIMIT,
               "the job needs %s, but the nodes of pool %s have a Lifetime of %s, of which a job can use %s",
               duration_text(demand->shortest_time_s).text, longest->name,
               duration_text(longest->lifetime_s).text, duration_text(node_pool_longest_job_s(longest)).text);
}
