/* autoscale.c: core_scale_pools, which decides which machines to order and which to give back. core/pools.h
 * declares it. */
#include "base/duration.h"
#include "core/lifecycle/pools/calls.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/tables.h"
#include "core/node_events.h"
#include "core/planner/nodes_needed.h"

enum {
    /* A fixed node that still responds this long after it was stopped is put back to work. */
    SWITCHING_OFF_MS = 2 * 60 * 1000
};

/* The state of one call of core_scale_pools. */
struct scaling_pass {
    struct core *core;
    struct arena *arena;
    pool_action_vector actions;
    const host_set *wanted;
};

static bool is_busy(const struct host *host)
{
    return host && host->node_uses.first;
}

static bool is_closed(enum pool_state state)
{
    return state != POOL_READY && state != POOL_BACKING_OFF;
}

static void set_power(struct core *core, struct host *host, enum node_power power)
{
    if (!host || host->power == power)
        return;
    core->plan_due |= host->responding;
    host->power = power;
}

static struct live_order *open_order(struct core *core, struct live_pool *pool, const char *node)
{
    const struct node_pool *definition = &pool->record->pool;
    struct pool_order record = {
        definition->name, node,         MAX(core->live_pools->last_number + 1, (uint64_t)core->now_ms),
        ORDER_STARTING,   core->now_ms, { !node_pool_is_queued(definition), core->now_ms },
        definition->price
    };
    struct live_order *order = live_pools_add_order(core, pool, &record);
    live_pools_save_order(core, order, order->record);
    return order;
}

static void follow_starting(struct scaling_pass *pass, struct live_pool *pool, struct live_order *order,
                            const struct host *host)
{
    struct core *core = pass->core;
    int64_t timeout_s = pool->record->pool.start_timeout_s;
    if (!host || !host->config || (order->has_connected && !host->stored->machine)) {
        live_pools_set_stage(core, order, ORDER_STOPPING);
    } else if (host->stored->machine) {
        live_pools_set_stage(core, order, ORDER_UP);
        if (order->record->ordered_ms < pool->failed_ms)
            return;
        pool->failures = 0;
        live_pools_set_error(pool, NULL);
    } else if (order->done && core->now_ms - order->done_ms >= 1000 * timeout_s) {
        calls_give_up(core, pool, order,
                      arena_printf(pass->arena, "%s did not join within %s", host_name(host),
                                   duration_text(timeout_s).text));
    }
}

/* A node that has had notice keeps its machine until its jobs have saved their work. A fixed node that is
 * drained and silent may be under repair, so it keeps its machine too. */
static bool has_gone(const struct live_pool *pool, const struct host *host)
{
    if (!host || !host->stored->machine)
        return true;
    return host->stored->lost && !is_busy(host) &&
           !(pool->record->pool.has_fixed_nodes && host->stored->drain);
}

/* Closes an order once its machine has stopped. The node's name becomes free for another machine only when
 * nothing can still be running under that name. */
static void follow_stopping(struct scaling_pass *pass, struct live_pool *pool, struct live_order *order)
{
    struct core *core = pass->core;
    const struct host *host = live_pools_host_of(core, order);
    bool still_responds = host && host->responding && core->now_ms - order->done_ms < SWITCHING_OFF_MS;
    if (!order->done || is_busy(host) || still_responds)
        return;
    if (host && !host->responding && host->stored->machine)
        core_node_removed(core, core->now_ms, order->record->node);
    set_power(core, live_pools_host_of(core, order), POWER_OFF);
    live_pools_close_order(core, pool, order);
}

static void follow_orders(struct scaling_pass *pass, struct live_pool *pool)
{
    struct core *core = pass->core;
    for (size_t i = pool->orders.count; i-- > 0;) {
        struct live_order *order = pool->orders.items[i];
        const struct host *host = live_pools_host_of(core, order);
        if (order->record->stage == ORDER_STARTING)
            follow_starting(pass, pool, order, host);
        else if (order->record->stage == ORDER_STOPPING)
            follow_stopping(pass, pool, order);
        else if (has_gone(pool, host))
            live_pools_set_stage(core, order, ORDER_STOPPING);
    }
}

/* A fixed node may be switched on before the pool has asked for it. The pool then opens an order for the
 * node. */
static void adopt_present(struct core *core, struct live_pool *pool, struct membership_test test)
{
    vector_each (name, &pool->nodes) {
        const struct host *host = inventory_find_host(&core->inventory, *name);
        if (host->stored->machine && !map_get_text(&core->live_pools->orders_by_node, *name) &&
            test.has_joined(test.context, *name))
            live_pools_set_stage(core, open_order(core, pool, *name), ORDER_UP);
    }
}

static bool may_order(const struct core *core, const struct live_pool *pool)
{
    return !core->halted && live_pools_state(pool, core->now_ms) == POOL_READY;
}

static struct source source_of(struct scaling_pass *pass, const struct live_pool *pool)
{
    struct core *core = pass->core;
    struct source source = { .lifetime_s = pool->record->pool.lifetime_s };
    bool open = may_order(core, pool);
    vector_each (name, &pool->nodes) {
        struct host *host = inventory_find_host(&core->inventory, *name);
        const struct live_order *order = map_get_text(&core->live_pools->orders_by_node, *name);
        if (host->stored->machine || host->stored->drain || host->stored->down)
            continue;
        if (order && order->record->stage == ORDER_STARTING)
            arena_push(pass->arena, &source.coming, host);
        else if (!order && open)
            arena_push(pass->arena, &source.vacant, host);
    }
    return source;
}

static uint32_t throttle_left(const struct queue_entry *entry)
{
    const struct live_array *array = CONTAINER_OF(entry, struct live_job, entry)->array;
    return array && array->throttle ? (uint32_t)amount_less(array->throttle, array->running_members)
                                    : UINT32_MAX;
}

static bool serves(const struct core *core, const struct live_order *order)
{
    const struct host *host = live_pools_host_of(core, order);
    return order->record->stage != ORDER_STOPPING && host && !host->stored->drain && !host->stored->down;
}

static uint32_t count_serving(const struct core *core, const struct live_pool *pool)
{
    uint32_t count = 0;
    vector_each (order, &pool->orders)
        count += serves(core, *order);
    return count;
}

static void order_node(struct scaling_pass *pass, struct live_pool *pool, const struct host *host)
{
    const struct live_order *order = open_order(pass->core, pool, host_name(host));
    calls_add_action(&pass->actions, pass->arena,
                     (struct pool_action){ POOL_ACTION_INVITE, &pool->record->pool, order->record });
}

static void grow(struct scaling_pass *pass, struct live_pool *pool, const host_vector *vacant)
{
    vector_each (host, vacant) {
        if (host_set_has(pass->wanted, *host))
            order_node(pass, pool, *host);
    }
    uint32_t serving = count_serving(pass->core, pool);
    vector_each (host, vacant) {
        if (serving < pool->record->pool.min_nodes && !host_set_has(pass->wanted, *host)) {
            order_node(pass, pool, *host);
            serving++;
        }
    }
}

/* Records that the node is still needed. Jobs may have started and ended since the last pass, which the
 * host's count of takings reveals. */
static void note_need(struct scaling_pass *pass, struct live_order *order, const struct host *host)
{
    if (is_busy(host) || host->use_count != order->use_count || host_set_has(pass->wanted, host))
        order->needed_ms = pass->core->now_ms;
    order->use_count = host->use_count;
}

static void shrink(struct scaling_pass *pass, struct live_pool *pool)
{
    struct core *core = pass->core;
    const struct node_pool *definition = &pool->record->pool;
    enum pool_state state = live_pools_state(pool, core->now_ms);
    bool closing = is_closed(state) || (core->halted && !definition->has_fixed_nodes);
    uint32_t serving = count_serving(core, pool);
    for (size_t i = pool->orders.count; i-- > 0;) {
        struct live_order *order = pool->orders.items[i];
        struct host *host = live_pools_host_of(core, order);
        if (order->record->stage == ORDER_STOPPING || !host)
            continue;
        note_need(pass, order, host);
        bool useful = serves(core, order);
        bool idle = core->now_ms - order->needed_ms >= 1000 * definition->idle_s &&
                    !host_set_has(pass->wanted, host) && (!useful || serving > definition->min_nodes);
        if (state == POOL_OVER_BUDGET && is_busy(host) && host->responding && !host->stored->down)
            core_node_leaving(core, core->now_ms, order->record->node, (struct maybe){ 0 });
        /* A busy node stays. So does a fixed node that an operator has taken out of service, because the
         * operator will want to find it as it was. */
        if (is_busy(host) || (definition->has_fixed_nodes && !useful))
            continue;
        if (closing || idle) {
            live_pools_set_stage(core, order, ORDER_STOPPING);
            serving -= useful;
        }
    }
}

/* Sets each node's power state from the stage of its order. This takes effect at once, so that no job starts
 * on a node that is being given back. */
static void show_stages(struct scaling_pass *pass, struct live_pool *pool)
{
    static const enum node_power powers[] = {
        [ORDER_STARTING] = POWER_STARTING, [ORDER_UP] = POWER_ON, [ORDER_STOPPING] = POWER_STOPPING
    };
    struct core *core = pass->core;
    bool closing = is_closed(live_pools_state(pool, core->now_ms));
    vector_each (each, &pool->orders) {
        struct live_order *order = *each;
        enum order_stage stage = MIN(order->record->stage, ORDER_STOPPING);
        set_power(core, live_pools_host_of(core, order), closing ? POWER_STOPPING : powers[stage]);
        if (stage == ORDER_STOPPING && order->record->node && !order->expelled)
            calls_add_action(&pass->actions, pass->arena,
                             (struct pool_action){ POOL_ACTION_EXPEL, &pool->record->pool, order->record });
        order->expelled = stage == ORDER_STOPPING;
    }
}

bool core_has_pools(const struct core *core)
{
    return core->live_pools->pools.count;
}

pool_action_vector core_scale_pools(struct core *core, int64_t now_ms, struct membership_test test,
                                    struct arena *arena)
{
    tables_begin_event(core, now_ms);
    struct live_pools *live_pools = core->live_pools;
    struct scaling_pass pass = { core, arena };
    struct nodes_needed_question question = { .throttle_left = throttle_left, .now_ms = now_ms };
    vector_each (pool, &live_pools->pools) {
        /* A provider's answer or a restart may have left orders stopping. */
        show_stages(&pass, *pool);
        follow_orders(&pass, *pool);
        if ((*pool)->record->pool.has_fixed_nodes)
            adopt_present(core, *pool, test);
    }
    vector_each (pool, &live_pools->pools) {
        show_stages(&pass, *pool);
        arena_push(arena, &question.sources, source_of(&pass, *pool));
    }
    pass.wanted = nodes_needed_find(core->planner, &question, arena);
    for (size_t i = 0; i < live_pools->pools.count; i++) {
        struct live_pool *pool = live_pools->pools.items[i];
        shrink(&pass, pool);
        grow(&pass, pool, &question.sources.items[i].vacant);
        show_stages(&pass, pool);
        calls_make_due(core, pool, &pass.actions, arena);
    }
    for (size_t i = live_pools->pools.count; i-- > 0;) {
        struct live_pool *pool = live_pools->pools.items[i];
        if (!pool->defined && !pool->orders.count && !pool->listing && !pool->record->settings.count)
            live_pools_drop(core, pool);
    }
    return pass.actions;
}
