#include "core/lifecycle/pools/pool_requests.h"

#include "base/hostlist.h"
#include "core/lifecycle/nodes.h"
#include "core/lifecycle/pools/calls.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/tables.h"
#include "model/pool_variables.h"

#include <string.h>

static void save_settings(struct core *core, struct live_pool *pool, string_vector settings)
{
    struct pool_record record = *pool->record;
    record.settings = settings;
    record.next_max_nodes = settings.count ? record.next_max_nodes : 0;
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

static bool check_was_added(const struct live_pool *pool, const char *action, struct error *err)
{
    return !pool->defined || pool->record->settings.count ||
           error_set(err, ERR_CONFIG,
                     "pool %s is in the configuration file; %s there, and run `scontrol reconfigure`",
                     pool->record->pool.name, action);
}

/* Returns the configuration as it would be with these settings for the pool. The result borrows from the real
 * one. */
static bool try_settings(struct core *core, struct live_pool *pool, const string_vector *settings,
                         struct config *trial, struct error *err)
{
    string_vector present = pool->record->settings;
    *trial = *core->config;
    trial->arena = (struct arena){ 0 };
    pool->record->settings.count = 0;
    live_pools_extend_config(core, trial, &(struct error){ 0 });
    pool->record->settings = present;
    return config_add_pool(trial, pool->record->pool.name, settings, err);
}

static const struct hardware *size_in(const struct config *config, const char *pool)
{
    vector_each (node, &config->nodes) {
        if (text_equal(node->pool, pool))
            return &node->hardware;
    }
    return NULL;
}

static bool same_size(const struct hardware *one, const struct hardware *other)
{
    AUTO_BUFFER struct buffer first = { 0 }, second = { 0 };
    record_fingerprint(&hardware_type, one, &first);
    record_fingerprint(&hardware_type, other, &second);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

static void retire(struct core *core, struct live_order *order)
{
    struct pool_order record = *order->record;
    record.is_retired = true;
    live_pools_save_order(core, order, &record);
    calls_stop_unjoined(core, order);
    struct host *host = live_pools_host_of(core, order);
    if (host)
        host->power = POWER_STOPPING;
}

/* Retires the nodes after the first `kept`, and returns whether there are any. */
static bool retire_beyond(struct core *core, const struct live_pool *pool, size_t kept)
{
    bool found = false;
    for (size_t i = kept; i < pool->nodes.count; i++) {
        struct live_order *order = map_get_text(&core->live_pools->orders_by_node, pool->nodes.items[i]);
        if (order && !order->record->is_retired)
            retire(core, order);
        found |= order != NULL;
    }
    return found;
}

static string_vector with_max_nodes(struct arena *arena, const string_vector *settings, uint32_t max_nodes)
{
    const char *setting = arena_printf(arena, "MaxNodes=%u", max_nodes);
    return pool_settings_merge(arena, settings, &(string_vector){ .items = &setting, .count = 1 });
}

/* Returns the settings as the user last gave them. */
static string_vector wanted_settings(struct arena *arena, const struct pool_record *record)
{
    return record->next_max_nodes ? with_max_nodes(arena, &record->settings, record->next_max_nodes)
                                  : record->settings;
}

/* No job is disturbed. A node that no longer fits the settings finishes its jobs, and stays declared until
 * then. */
static void apply_settings(struct core *core, struct live_pool *pool, string_vector settings,
                           const struct config *trial, const struct pool_change *change)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct pool_record record = *pool->record;
    uint32_t max_nodes = config_find_pool(trial, change->name)->max_nodes;
    if (pool->defined && !same_size(size_in(core->config, change->name), size_in(trial, change->name)))
        retire_beyond(core, pool, 0);
    vector_each (order, &pool->orders) {
        if (pool_variables_affect_pilots(&change->settings) && live_pools_is_waiting(*order))
            calls_stop_unjoined(core, *order);
    }
    record.next_max_nodes =
        !record.pool.has_fixed_nodes && retire_beyond(core, pool, max_nodes) ? max_nodes : 0;
    if (record.next_max_nodes)
        settings = with_max_nodes(&arena, &settings, record.pool.max_nodes);
    pool->retry_ms = pool->wide_retry_ms = 0;
    live_pools_set_error(pool, NULL);
    live_pools_save(core, pool, &record);
    save_settings(core, pool, settings);
}

static bool set(struct core *core, struct live_pool *pool, const struct pool_change *change,
                struct error *err)
{
    if (!check_was_added(pool, "change it", err))
        return false;
    if (pool->orders.count &&
        (pool_settings_get(&change->settings, "Provider") || pool_settings_get(&change->settings, "Nodes")))
        return error_set(err, ERR_BUSY,
                         "Provider and Nodes cannot change while the pool has machines; `rota pool pause "
                         "%s`, and wait for them to stop",
                         change->name);
    AUTO_ARENA struct arena arena = { 0 };
    string_vector present = wanted_settings(&arena, pool->record);
    string_vector settings = pool_settings_merge(&arena, &present, &change->settings);
    struct config trial;
    bool accepted = try_settings(core, pool, &settings, &trial, err);
    if (accepted)
        apply_settings(core, pool, settings, &trial, change);
    arena_free(&trial.arena);
    return accepted;
}

void pool_requests_lower_max_nodes(struct core *core)
{
    vector_each (pool, &core->live_pools->pools) {
        struct pool_record record = *(*pool)->record;
        if (!record.next_max_nodes || retire_beyond(core, *pool, record.next_max_nodes))
            continue;
        AUTO_ARENA struct arena arena = { 0 };
        string_vector settings = wanted_settings(&arena, &record);
        record.next_max_nodes = 0;
        live_pools_save(core, *pool, &record);
        save_settings(core, *pool, settings);
        return; /* Saving has sorted the pools anew. */
    }
}

static bool remove_pool(struct core *core, struct live_pool *pool, struct error *err)
{
    if (!check_was_added(pool, "take it out", err))
        return false;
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
    if (change->verb == POOL_SET)
        return set(core, pool, change, err);
    if (change->verb == POOL_PAUSE) {
        record.paused = true;
    } else if (change->verb == POOL_RESUME) {
        record.paused = false;
        record.pause_reason = NULL;
        pool->retry_ms = pool->wide_retry_ms = pool->wasted_ms = 0;
        pool->wasted_rounds = pool->failures = 0;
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
        struct pool_view view = { pool->record->pool, live_pools_state(pool, now_ms),
                                  text_or(pool->record->pause_reason, pool->last_error),
                                  MAX(pool->retry_ms - now_ms, 0), live_pools_spent(pool, now_ms) };
        view.pool.variables = (string_vector){ 0 };
        view.settings = wanted_settings(arena, pool->record);
        if (pool->record->next_max_nodes)
            view.pool.max_nodes = pool->record->next_max_nodes;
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
            arena_push(
                arena, facts,
                (struct pool_facts){ *view, !node_pool_lasts_for(&view->pool, demand->shortest_time_s) });
    }
}
