#include "core/lifecycle/pools/calls.h"

#include "base/hostlist.h"
#include "core/lifecycle/pools/live_pools.h"
#include "core/lifecycle/tables.h"

enum {
    MAX_CALLS_AT_ONCE = 8,
    FIRST_BACK_OFF_MS = 2 * 1000,
    MAX_BACK_OFF_MS = 10 * 60 * 1000,
    /* A provider is asked for its list often while a machine's fate is in doubt, and less often as the doubt
     * goes on. */
    MIN_LIST_INTERVAL_MS = 2 * 1000,
    MAX_LIST_INTERVAL_MS = 60 * 1000,
    /* Lists go on for this long after the last order, because a start that hung and was given up may still
     * produce a machine. */
    KEEP_LISTING_MS = 15 * 60 * 1000,
    /* A cloud's list may lag behind its other calls, so one absence proves nothing. */
    ABSENCES_UNTIL_GONE = 2,
    /* A pilot that cannot join is paid for all the same. This many tries take over four minutes of back-off.
     */
    MAX_FAILED_PILOTS = 8,
};

static int64_t back_off_ms(uint32_t failures)
{
    return MIN((int64_t)FIRST_BACK_OFF_MS << MIN(failures - 1, 20), MAX_BACK_OFF_MS);
}

void calls_add_action(pool_action_vector *actions, struct arena *arena, struct pool_action action)
{
    action.pool = record_copy(arena, &node_pool_type, action.pool);
    action.order = action.order ? record_copy(arena, &pool_order_type, action.order) : NULL;
    arena_push(arena, actions, action);
}

void calls_stop_unjoined(struct core *core, struct live_order *order)
{
    sibling_each (each, order) {
        if (each->record->stage == ORDER_STARTING)
            live_pools_set_stage(core, each, ORDER_STOPPING);
    }
}

void calls_give_up(struct core *core, struct live_pool *pool, struct live_order *order, const char *why)
{
    calls_stop_unjoined(core, order);
    live_pools_set_error(pool, why);
    /* Orders that were placed together fail together, so they count as one failure. */
    if (order->record->ordered_ms < pool->failed_ms)
        return;
    pool->failed_ms = core->now_ms + 1;
    pool->retry_ms = core->now_ms + back_off_ms(++pool->failures);
}

static bool list_is_due(const struct core *core, const struct live_pool *pool)
{
    int64_t interval_ms = MAX_LIST_INTERVAL_MS;
    vector_each (order, &pool->orders) {
        const struct host *host = live_pools_host_of(core, *order);
        if ((*order)->record->stage != ORDER_STOPPING && (*order)->done && host && !host->responding)
            interval_ms = MIN(interval_ms, MAX((core->now_ms - (*order)->done_ms) / 4, MIN_LIST_INTERVAL_MS));
    }
    bool had_recent_order = pool->last_order_ms && core->now_ms - pool->last_order_ms < KEEP_LISTING_MS;
    return !pool->listing && !pool->cannot_list && !core->halted &&
           (!pool->listed_ms || (had_recent_order && llabs(core->now_ms - pool->listed_ms) >= interval_ms));
}

/* One call serves all the orders of a machine, so it is made only when they are all at the same stage. */
static bool call_is_due(const struct core *core, struct live_order *order)
{
    if (order->done || order->record->stage == ORDER_UP)
        return false;
    sibling_each (each, order) {
        if (each->calling || each->record->stage != order->record->stage || each->retry_ms > core->now_ms)
            return false;
    }
    return true;
}

static string_vector nodes_of(struct live_order *order, struct arena *arena)
{
    string_vector nodes = { 0 };
    sibling_each (each, order)
        arena_push(arena, &nodes, arena_strdup(arena, text_or(each->record->node, "")));
    hostlist_sort_unique(&nodes);
    return nodes;
}

static string_vector silent_busy_nodes(const struct core *core, const struct live_pool *pool,
                                       struct arena *arena)
{
    string_vector nodes = { 0 };
    vector_each (order, &pool->orders) {
        const struct host *host = live_pools_host_of(core, *order);
        if (host && !host->responding && host->node_uses.first)
            arena_push(arena, &nodes, arena_strdup(arena, host_name(host)));
    }
    return nodes;
}

void calls_make_due(struct core *core, struct live_pool *pool, pool_action_vector *actions,
                    struct arena *arena)
{
    const struct node_pool *definition = &pool->record->pool;
    vector_each (each, &pool->orders) {
        struct live_order *order = *each;
        const struct host *host = live_pools_host_of(core, order);
        pool->last_order_ms = core->now_ms;
        if (pool->calls == MAX_CALLS_AT_ONCE || !call_is_due(core, order))
            continue;
        order->calling = true;
        pool->calls++;
        calls_add_action(actions, arena,
                         (struct pool_action){
                             order->record->stage == ORDER_STARTING ? POOL_ACTION_START : POOL_ACTION_STOP,
                             definition, order->record, host ? host->config : NULL, nodes_of(order, arena) });
    }
    if (!list_is_due(core, pool))
        return;
    pool->listing = true;
    pool->listed_ms = core->now_ms;
    calls_add_action(
        actions, arena,
        (struct pool_action){ POOL_ACTION_LIST, definition, .nodes = silent_busy_nodes(core, pool, arena) });
}

static void note_outer_job(struct core *core, struct live_order *order, const struct listed_machine *listed)
{
    struct pool_order record = *order->record;
    if (text_equal(record.outer_id, listed->outer_id) && text_equal(record.outer_state, listed->outer_state))
        return;
    record.outer_id = listed->outer_id;
    record.outer_state = listed->outer_state;
    live_pools_save_order(core, order, &record);
}

/* Jobs of fewer nodes may still get their pilots, so the pool as a whole does not back off. */
static void refuse_wide_pilot(struct core *core, struct live_pool *pool, struct live_order *order,
                              const char *failure)
{
    AUTO_ARENA struct arena scratch = { 0 };
    uint32_t count = (uint32_t)nodes_of(order, &scratch).count;
    bool is_held_back = pool->wide_retry_ms > core->now_ms;
    pool->refused_nodes = is_held_back ? MIN(pool->refused_nodes, count) : count;
    pool->wide_retry_ms = core->now_ms + back_off_ms(++pool->wide_failures);
    live_pools_set_error(pool, arena_printf(&scratch, "for a pilot of %u nodes, %s", count, failure));
    calls_stop_unjoined(core, order);
}

static void take_start(struct core *core, struct live_pool *pool, struct live_order *order,
                       const char *failure)
{
    if (order->record->stage != ORDER_STARTING)
        return;
    sibling_each (each, order) {
        each->done = true;
        each->done_ms = core->now_ms;
    }
    if (!failure)
        return;
    if (order->record->pilot) {
        refuse_wide_pilot(core, pool, order, failure);
        return;
    }
    calls_give_up(core, pool, order, failure);
    /* The orders that still wait for their call would fail too, and would keep the jobs from trying the next
     * pool. */
    vector_each (other, &pool->orders) {
        if (call_is_due(core, *other))
            calls_stop_unjoined(core, *other);
    }
}

static void take_stop(struct core *core, struct live_pool *pool, struct live_order *order,
                      const char *failure)
{
    sibling_each (each, order) {
        each->done = !failure;
        each->done_ms = core->now_ms;
    }
    if (failure)
        order->retry_ms = core->now_ms + back_off_ms(++order->failures);
    /* If a start has failed, its error says more than the error of the stop that followed it, so the first
     * error is kept. */
    if (!pool->failures && (failure || order->failures))
        live_pools_set_error(pool, failure);
}

static const char *ended_early_text(const struct pool_order *order, struct arena *arena)
{
    if (!order->outer_id)
        return arena_printf(arena, "the machine for %s ended before it joined", order->node);
    return arena_printf(arena, "pilot %s ended before it joined; `rota pool logs %s %s` shows its log",
                        order->outer_id, order->pool, order->outer_id);
}

static void note_absence(struct core *core, struct live_pool *pool, struct live_order *order)
{
    const struct host *host = live_pools_host_of(core, order);
    if (++order->absences < ABSENCES_UNTIL_GONE || (host && host->responding))
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    if (order->record->stage == ORDER_UP) {
        live_pools_set_stage(core, order, ORDER_STOPPING);
        return;
    }
    const char *why = ended_early_text(order->record, &scratch);
    calls_give_up(core, pool, order, why);
    if (node_pool_is_queued(&pool->record->pool) && pool->failures >= MAX_FAILED_PILOTS &&
        pool->used_ms < order->record->ordered_ms)
        live_pools_pause(core, pool,
                         arena_printf(&scratch, "pilots kept failing, so rota paused the pool; %s", why));
}

static void take_list(struct core *core, struct live_pool *pool, const struct provider_answer *answer)
{
    pool->listing = false;
    pool->cannot_list = answer->cannot_list;
    if (!pool->last_error || pool->error_is_from_list) {
        live_pools_set_error(pool, answer->failure);
        pool->error_is_from_list = true;
    }
    if (answer->failure || answer->cannot_list)
        return;
    struct map unknown = { 0 };
    vector_each (listed, &answer->listed)
        map_put_id(&unknown, listed->number, listed);
    vector_each (each, &pool->orders) {
        struct live_order *order = *each;
        const struct listed_machine *listed = map_get_id(&unknown, pool_order_machine(order->record));
        if (listed) {
            order->absences = 0;
            note_outer_job(core, order, listed);
        } else if (order->record->stage != ORDER_STOPPING && order->done &&
                   order->done_ms < pool->listed_ms) {
            note_absence(core, pool, order);
        }
    }
    vector_each (order, &pool->orders)
        map_put_id(&unknown, pool_order_machine((*order)->record), NULL);
    vector_each (listed, &answer->listed) {
        if (map_get_id(&unknown, listed->number))
            live_pools_add_order(core, pool,
                                 &(struct pool_order){ answer->pool, NULL, listed->number, ORDER_STOPPING,
                                                       core->now_ms, .outer_id = listed->outer_id });
        map_put_id(&unknown, listed->number, NULL);
    }
    map_free(&unknown, NULL);
}

void core_provider_answered(struct core *core, int64_t now_ms, const struct provider_answer *answer)
{
    tables_begin_event(core, now_ms);
    struct live_pool *pool = live_pools_find(core, answer->pool);
    if (pool && answer->kind == POOL_ACTION_LIST) {
        take_list(core, pool, answer);
        return;
    }
    struct live_order *order = pool ? live_pools_find_order(pool, answer->number) : NULL;
    if (!order || !order->calling)
        return;
    order->calling = false;
    pool->calls--;
    if (answer->listed.count) {
        sibling_each (each, order)
            note_outer_job(core, each, answer->listed.items);
    }
    if (answer->kind == POOL_ACTION_START)
        take_start(core, pool, order, answer->failure);
    else
        take_stop(core, pool, order, answer->failure);
}

bool core_is_returning_nodes(const struct core *core)
{
    vector_each (pool, &core->live_pools->pools) {
        vector_each (order, &(*pool)->orders) {
            if (!(*pool)->record->pool.has_fixed_nodes && !(*order)->failures)
                return true;
        }
    }
    return false;
}
