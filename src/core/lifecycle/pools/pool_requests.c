#include "core/lifecycle/pools/pool_requests.h"

#include "base/hostlist.h"
#include "core/lifecycle/nodes.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/tables.h"
#include "core/planner/nodes_needed.h"

static void save_settings(struct core *core, struct live_pool *pool, string_vector settings)
{
    struct pool_record record = *pool->record;
    record.settings = settings;
    live_pools_save(core, pool, &record);
    live_pools_extend_config(core, core->config, &(struct error){ 0 });
    nodes_follow_config(core);
}

static bool add(struct core *core, const struct pool_change *change, struct error *err)
{
    const struct live_pool *earlier = live_pools_find(core, change->name);
    if (earlier && !earlier->defined && earlier->orders.count)
        return error_set(err, ERR_BUSY,
                         "the earlier pool %s still has machines; wait until they have stopped",
                         change->name);
    if (!config_add_pool(core->config, change->name, &change->settings, err))
        return false;
    save_settings(core, live_pools_ensure(core, change->name), change->settings);
    return true;
}

static bool remove_pool(struct core *core, struct live_pool *pool, struct error *err)
{
    if (pool->defined && !pool->record->settings.count)
        return error_set(err, ERR_CONFIG,
                         "pool %s is in the configuration file; take it out there, and run `scontrol "
                         "reconfigure`",
                         pool->record->pool.name);
    vector_each (order, &pool->orders) {
        const struct host *host = live_pools_host_of(core, *order);
        if (host && host->node_uses.first)
            return error_set(err, ERR_BUSY, "jobs run on %s; `rota pool pause %s`, and wait for them to end",
                             host_name(host), pool->record->pool.name);
    }
    save_settings(core, pool, (string_vector){ 0 });
    return true;
}

static void restart_billing(struct core *core, struct live_pool *pool)
{
    vector_each (order, &pool->orders) {
        struct pool_order record = *(*order)->record;
        record.billed_from_ms.value = core->now_ms;
        live_pools_save_order(core, *order, &record);
    }
}

bool core_change_pool(struct core *core, int64_t now_ms, const struct pool_change *change, struct error *err)
{
    tables_begin_event(core, now_ms);
    if (change->name && change->verb == POOL_ADD)
        return add(core, change, err);
    struct live_pool *pool = live_pools_find(core, change->name);
    if (!pool)
        return error_set(err, ERR_INVALID, "there is no pool \"%.60s\"; `rota pool status` lists them",
                         text_or(change->name, ""));
    struct pool_record record = *pool->record;
    if (change->verb == POOL_REMOVE)
        return remove_pool(core, pool, err);
    if (change->verb == POOL_PAUSE) {
        record.paused = true;
    } else if (change->verb == POOL_RESUME) {
        record.paused = false;
        pool->retry_ms = 0;
    } else if (change->verb == POOL_RESET) {
        record.spent = 0;
        restart_billing(core, pool);
    } else {
        return error_set(err, ERR_UNSUPPORTED, "the controller does not know that change; upgrade it");
    }
    live_pools_save(core, pool, &record);
    return true;
}

static int compare_orders(const void *a, const void *b)
{
    return hostlist_compare(text_or(((const struct pool_order *)a)->node, ""),
                            text_or(((const struct pool_order *)b)->node, ""));
}

pool_view_vector core_list_pools(const struct core *core, int64_t now_ms, struct arena *arena)
{
    pool_view_vector views = { 0 };
    vector_each (each, &core->live_pools->pools) {
        const struct live_pool *pool = *each;
        struct pool_view view = { pool->record->pool, live_pools_state(pool, now_ms), pool->last_error,
                                  MAX(pool->retry_ms - now_ms, 0), live_pools_spent(pool, now_ms) };
        view.pool.variables = (string_vector){ 0 };
        if (!pool->defined && pool->record->settings.count)
            view.problem = "it no longer fits the configuration file; `scontrol reconfigure` says why";
        vector_each (order, &pool->orders)
            arena_push(arena, &view.orders, *(*order)->record);
        vector_sort(&view.orders, compare_orders);
        arena_push(arena, &views, view);
    }
    return views;
}

static bool has_any(const struct core *core, const char *pool, const string_vector *nodes)
{
    vector_each (name, nodes) {
        const struct node_config *node = inventory_find_host(&core->inventory, *name)->config;
        if (node && text_equal(node->pool, pool))
            return true;
    }
    return false;
}

void pool_requests_gather_facts(struct core *core, const struct live_job *job, const string_vector *absent,
                                struct arena *arena, pool_facts_vector *facts)
{
    const struct demand *demand = planner_demand(core->planner, job->spec->queue);
    pool_view_vector views = core_list_pools(core, core->now_ms, arena);
    vector_each (view, &views) {
        bool known = false;
        vector_each (fact, facts)
            known |= text_equal(fact->view.pool.name, view->pool.name);
        if (demand && !known && has_any(core, view->pool.name, absent))
            arena_push(arena, facts,
                       (struct pool_facts){ *view, !nodes_needed_lifetime_suffices(
                                                       view->pool.lifetime_s, demand->shortest_time_s) });
    }
}
