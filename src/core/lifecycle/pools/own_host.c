#include "core/lifecycle/pools/own_host.h"

#include "core/lifecycle/hosts.h"
#include "core/planner/pool_limits.h"

#define REASON "Jobs go to pilots, unless the pool has LocalJobs=YES"

static bool should_stay_free(const struct config *config)
{
    vector_each (pool, &config->pools) {
        if (node_pool_is_queued(pool) && !pool->allows_local_jobs)
            return true;
    }
    return false;
}

void own_host_follow_pools(struct core *core, struct host *host)
{
    struct node record = *host->stored;
    bool drain = pool_limits_is_own_host(host) && should_stay_free(core->config);
    if (drain == record.drain || (record.drain && !text_equal(record.reason, REASON)))
        return;
    record.drain = drain;
    hosts_set_reason(core, &record, drain ? REASON : NULL);
    hosts_save(core, host, &record);
    core->inventory.stale = true;
}
