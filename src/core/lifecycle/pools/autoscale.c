/* autoscale.c: core_scale_pools, which decides which machines to order and which to give back. core/pools.h
 * declares it. */
#include "base/duration.h"
#include "core/lifecycle/pools/calls.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/pools/pool_requests.h"
#include "core/lifecycle/tables.h"
#include "core/node_events.h"
#include "core/planner/nodes_needed.h"

enum {
    /* A fixed node that still responds this long after it was stopped is put back to work. */
    SWITCHING_OFF_MS = 2 * 60 * 1000,
    /* A pilot's idle node waits for the other nodes of its job for IdleTime, but at least this long. */
    MIN_PARTNER_WAIT_MS = 60 * 1000,
    /* A pilot that is ordered this soon after another was wasted counts as its replacement. */
    REPLACEMENT_MS = 60 * 1000,
    MAX_WASTED_ROUNDS = 3,
};

/* The state of one call of core_scale_pools. */
struct scaling_pass {
    struct core *core;
    struct arena *arena;
    pool_action_vector actions;
    const host_set *wanted;
    uint32_t *groups;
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

static uint64_t next_number(const struct core *core)
{
    return MAX(core->live_pools->last_number + 1, (uint64_t)core->now_ms);
}

static struct live_order *open_order(struct core *core, struct live_pool *pool, const char *node,
                                     uint64_t pilot)
{
    const struct node_pool *definition = &pool->record->pool;
    struct pool_order record = { definition->name,  node,
                                 next_number(core), ORDER_STARTING,
                                 core->now_ms,      { !node_pool_is_queued(definition), core->now_ms },
                                 definition->price, pilot };
    struct live_order *order = live_pools_add_order(core, pool, &record);
    live_pools_save_order(core, order, order->record);
    const struct host *host = live_pools_host_of(core, order);
    order->use_count = host->use_count;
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
        if (order->record->pilot)
            pool->wide_failures = 0;
        if (order->record->ordered_ms < pool->failed_ms || pool->wide_retry_ms > core->now_ms)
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
    if (order->has_connected && order->record->ordered_ms > pool->used_ms)
        pool->wasted_ms = core->now_ms;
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
            live_pools_set_stage(core, open_order(core, pool, *name, 0), ORDER_UP);
    }
}

static bool may_order(const struct core *core, const struct live_pool *pool)
{
    return !core->halted && live_pools_state(pool, core->now_ms) == POOL_READY;
}

static void add_ordered(struct arena *arena, struct source *source, const struct live_order *order,
                        struct host *host)
{
    bool is_coming = order->record->stage == ORDER_STARTING && !host->stored->machine;
    if (is_coming)
        arena_push(arena, &source->coming, host);
    if (source->pool->pilot_nodes <= 1)
        return;
    if (host->responding)
        arena_push(arena, &source->up, host);
    else if (is_coming && !order->record->pilot)
        arena_push(arena, &source->alone, host);
    else if (is_coming && !live_pools_is_waiting(order))
        arena_push(arena, &source->arriving, host);
}

static struct source source_of(struct scaling_pass *pass, const struct live_pool *pool)
{
    struct core *core = pass->core;
    struct source source = { .pool = &pool->record->pool,
                             .refused_nodes = pool->wide_retry_ms > core->now_ms ? pool->refused_nodes : 0 };
    size_t open_nodes = !may_order(core, pool)         ? 0
                        : pool->record->next_max_nodes ? pool->record->next_max_nodes
                                                       : pool->nodes.count;
    for (size_t i = 0; i < pool->nodes.count; i++) {
        struct host *host = inventory_find_host(&core->inventory, pool->nodes.items[i]);
        const struct live_order *order = map_get_text(&core->live_pools->orders_by_node, host_name(host));
        if (host->stored->drain || host->stored->down)
            continue;
        if (order)
            add_ordered(pass->arena, &source, order, host);
        else if (i < open_nodes && !host->stored->machine)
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
    return order->record->stage != ORDER_STOPPING && !order->record->is_retired && host &&
           !host->stored->drain && !host->stored->down;
}

static uint32_t count_serving(const struct core *core, const struct live_pool *pool)
{
    uint32_t count = 0;
    vector_each (order, &pool->orders)
        count += serves(core, *order);
    return count;
}

static uint32_t count_waiting(const struct live_pool *pool)
{
    uint32_t count = 0;
    vector_each (order, &pool->orders)
        count +=
            pool_order_machine((*order)->record) == (*order)->record->number && live_pools_is_waiting(*order);
    return count;
}

static bool is_ordered(const struct core *core, const struct host *host)
{
    return map_get_text(&core->live_pools->orders_by_node, host_name(host));
}

/* Orders the vacant node at `first`, together with the later nodes of its group. */
static void order_machine(struct scaling_pass *pass, struct live_pool *pool, const host_vector *vacant,
                          size_t first)
{
    struct core *core = pass->core;
    uint32_t group = pass->groups[vacant->items[first]->place];
    host_vector hosts = { 0 };
    arena_push(pass->arena, &hosts, vacant->items[first]);
    for (size_t i = first + 1; group && i < vacant->count && hosts.count < pool->record->pool.pilot_nodes;
         i++) {
        if (pass->groups[vacant->items[i]->place] == group)
            arena_push(pass->arena, &hosts, vacant->items[i]);
    }
    uint64_t pilot = hosts.count > 1 ? next_number(core) : 0;
    vector_each (host, &hosts) {
        const struct live_order *order = open_order(core, pool, host_name(*host), pilot);
        calls_add_action(&pass->actions, pass->arena,
                         (struct pool_action){ POOL_ACTION_INVITE, &pool->record->pool, order->record });
    }
}

/* Pauses a pool of pilots that keeps replacing pilots on which nothing ran. Returns whether it did. */
static bool pause_if_wasteful(struct core *core, struct live_pool *pool)
{
    if (!node_pool_is_queued(&pool->record->pool) || !pool->wasted_ms ||
        core->now_ms - pool->wasted_ms > REPLACEMENT_MS)
        return false;
    pool->wasted_ms = 0;
    if (++pool->wasted_rounds < MAX_WASTED_ROUNDS)
        return false;
    live_pools_pause(core, pool, "pilots kept ending without having run a job, so rota paused the pool");
    return true;
}

static void grow(struct scaling_pass *pass, struct live_pool *pool, const host_vector *vacant)
{
    struct core *core = pass->core;
    uint64_t room = amount_less(pool->record->pool.max_queued, count_waiting(pool));
    for (size_t i = 0; room && i < vacant->count; i++) {
        if (!host_set_has(pass->wanted, vacant->items[i]) || is_ordered(core, vacant->items[i]))
            continue;
        if (pause_if_wasteful(core, pool))
            return;
        order_machine(pass, pool, vacant, i);
        room--;
    }
    uint32_t serving = count_serving(core, pool);
    for (size_t i = 0; room && i < vacant->count && serving < pool->record->pool.min_nodes; i++) {
        if (is_ordered(core, vacant->items[i]))
            continue;
        order_machine(pass, pool, vacant, i);
        room--;
        serving++;
    }
}

/* Records that the node is still needed. Jobs may have started and ended since the last pass, which the
 * host's count of takings reveals. */
static void note_need(struct scaling_pass *pass, struct live_pool *pool, struct live_order *order,
                      const struct host *host)
{
    int64_t now_ms = pass->core->now_ms;
    bool was_used = is_busy(host) || host->use_count != order->use_count;
    order->use_count = host->use_count;
    if (was_used || host_set_has(pass->wanted, host))
        order->needed_ms = now_ms;
    if (!was_used)
        return;
    order->used_ms = pool->used_ms = now_ms;
    pool->wasted_rounds = 0;
    pool->wasted_ms = 0;
}

/* The state of one pool while its machines are considered for giving back. */
struct shrinking {
    const struct node_pool *definition;
    bool closing;
    bool has_starting; /* Some node of the pool has yet to join. */
    uint32_t serving;
};

static bool is_idle(const struct scaling_pass *pass, const struct shrinking *shrinking,
                    struct live_order *order, const struct host *host)
{
    int64_t now_ms = pass->core->now_ms, idle_ms = 1000 * shrinking->definition->idle_s;
    if (now_ms - order->needed_ms >= idle_ms && !host_set_has(pass->wanted, host))
        return true;
    /* A node that is wanted and yet has no job is waiting for the job's other nodes. Those may be queued for
     * hours. */
    return node_pool_is_queued(shrinking->definition) && shrinking->has_starting &&
           !live_pools_is_waiting(order) && now_ms - order->used_ms >= MAX(idle_ms, MIN_PARTNER_WAIT_MS);
}

/* The nodes of a machine are paid for together, so they all stay for as long as one of them is needed. */
static void give_back_if_spare(struct scaling_pass *pass, struct shrinking *shrinking,
                               struct live_order *order)
{
    struct core *core = pass->core;
    uint32_t useful = 0;
    bool idle = true;
    sibling_each (each, order) {
        const struct host *host = live_pools_host_of(core, each);
        if (each->record->stage == ORDER_STOPPING || !host)
            continue;
        /* A busy node stays. So does a fixed node that an operator has taken out of service, because the
         * operator will want to find it as it was. */
        if (is_busy(host) || (shrinking->definition->has_fixed_nodes && !serves(core, each)))
            return;
        useful += serves(core, each);
        idle &= each->record->is_retired || is_idle(pass, shrinking, each, host);
    }
    if (!shrinking->closing &&
        (!idle || (useful && shrinking->serving - useful < shrinking->definition->min_nodes)))
        return;
    shrinking->serving -= useful;
    sibling_each (each, order) {
        if (each->record->stage != ORDER_STOPPING)
            live_pools_set_stage(core, each, ORDER_STOPPING);
    }
}

static void shrink(struct scaling_pass *pass, struct live_pool *pool)
{
    struct core *core = pass->core;
    const struct node_pool *definition = &pool->record->pool;
    enum pool_state state = live_pools_state(pool, core->now_ms);
    struct shrinking shrinking = { definition,
                                   is_closed(state) || (core->halted && !definition->has_fixed_nodes),
                                   .serving = count_serving(core, pool) };
    vector_each (order, &pool->orders) {
        const struct host *host = live_pools_host_of(core, *order);
        shrinking.has_starting |= (*order)->record->stage == ORDER_STARTING;
        if (!host)
            continue;
        note_need(pass, pool, *order, host);
        if (state == POOL_OVER_BUDGET && is_busy(host) && host->responding && !host->stored->down &&
            (*order)->record->stage != ORDER_STOPPING)
            core_node_leaving(core, core->now_ms, (*order)->record->node, (struct maybe){ 0 });
    }
    for (size_t i = pool->orders.count; i-- > 0;) {
        struct live_order *order = pool->orders.items[i];
        if (order->record->stage != ORDER_STOPPING && live_pools_host_of(core, order))
            give_back_if_spare(pass, &shrinking, order);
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
        set_power(core, live_pools_host_of(core, order),
                  closing || order->record->is_retired ? POWER_STOPPING : powers[stage]);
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
    pool_requests_lower_max_nodes(core);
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
    struct nodes_needed needed = nodes_needed_find(core->planner, &question, arena);
    pass.wanted = needed.wanted;
    pass.groups = needed.groups;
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
