#include "core/lifecycle/pools/calls.h"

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

void calls_give_up(struct core *core, struct live_pool *pool, struct live_order *order, const char *why)
{
    live_pools_set_stage(core, order, ORDER_STOPPING);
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

void calls_make_due(struct core *core, struct live_pool *pool, pool_action_vector *actions,
                    struct arena *arena)
{
    const struct node_pool *definition = &pool->record->pool;
    vector_each (each, &pool->orders) {
        struct live_order *order = *each;
        const struct host *host = live_pools_host_of(core, order);
        pool->last_order_ms = core->now_ms;
        if (order->calling || order->done || order->record->stage == ORDER_UP ||
            order->retry_ms > core->now_ms || pool->calls == MAX_CALLS_AT_ONCE)
            continue;
        order->calling = true;
        pool->calls++;
        calls_add_action(actions, arena,
                         (struct pool_action){ order->record->stage == ORDER_STARTING ? POOL_ACTION_START
                                                                                      : POOL_ACTION_STOP,
                                               definition, order->record, host ? host->config : NULL });
    }
    if (!list_is_due(core, pool))
        return;
    pool->listing = true;
    pool->listed_ms = core->now_ms;
    calls_add_action(actions, arena, (struct pool_action){ POOL_ACTION_LIST, definition });
}

static void take_start(struct core *core, struct live_pool *pool, struct live_order *order,
                       const char *failure)
{
    if (order->record->stage != ORDER_STARTING)
        return;
    order->done = true;
    order->done_ms = core->now_ms;
    if (!failure)
        return;
    calls_give_up(core, pool, order, failure);
    /* The orders that still wait for their call would fail too, and would keep the jobs from trying the next
     * pool. */
    vector_each (other, &pool->orders) {
        if ((*other)->record->stage == ORDER_STARTING && !(*other)->calling && !(*other)->done)
            live_pools_set_stage(core, *other, ORDER_STOPPING);
    }
}

static void take_stop(struct core *core, struct live_pool *pool, struct live_order *order,
                      const char *failure)
{
    order->done = !failure;
    order->done_ms = core->now_ms;
    if (failure)
        order->retry_ms = core->now_ms + back_off_ms(++order->failures);
    /* If a start has failed, its error says more than the error of the stop that followed it, so the first
     * error is kept. */
    if (!pool->failures && (failure || order->failures))
        live_pools_set_error(pool, failure);
}

static void note_absence(struct core *core, struct live_pool *pool, struct live_order *order)
{
    const struct host *host = live_pools_host_of(core, order);
    if (++order->absences < ABSENCES_UNTIL_GONE || (host && host->responding))
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    if (order->record->stage == ORDER_UP)
        live_pools_set_stage(core, order, ORDER_STOPPING);
    else
        calls_give_up(
            core, pool, order,
            arena_printf(&scratch, "the machine for %s ended before it joined", order->record->node));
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
    vector_each (number, &answer->listed)
        map_put_id(&unknown, *number, pool);
    vector_each (each, &pool->orders) {
        struct live_order *order = *each;
        if (map_get_id(&unknown, order->record->number))
            order->absences = 0;
        else if (order->record->stage != ORDER_STOPPING && order->done_ms < pool->listed_ms &&
                 (order->done || order->record->stage == ORDER_UP))
            note_absence(core, pool, order);
        map_put_id(&unknown, order->record->number, NULL);
    }
    vector_each (number, &answer->listed) {
        if (map_get_id(&unknown, *number))
            live_pools_add_order(
                core, pool,
                &(struct pool_order){ answer->pool, NULL, *number, ORDER_STOPPING, core->now_ms });
        map_put_id(&unknown, *number, NULL);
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
