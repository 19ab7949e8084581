#include "model/node_pool.h"

RECORD_TYPE(node_pool, FIELD(node_pool, name), FIELD(node_pool, provider), FIELD(node_pool, nodes),
            FIELD(node_pool, has_fixed_nodes), FIELD(node_pool, min_nodes), FIELD(node_pool, max_nodes),
            FIELD(node_pool, weight), FIELD(node_pool, idle_s), FIELD(node_pool, start_timeout_s),
            FIELD(node_pool, call_timeout_s), FIELD(node_pool, lifetime_s), FIELD(node_pool, price),
            FIELD(node_pool, budget), FIELD(node_pool, variables));

RECORD_TYPE(pool_record, FIELD_IN_PLACE(pool_record, pool, node_pool), FIELD(pool_record, settings),
            FIELD(pool_record, paused), FIELD(pool_record, spent));

RECORD_TYPE(pool_order, FIELD(pool_order, pool), FIELD(pool_order, node), FIELD(pool_order, number),
            FIELD(pool_order, stage), FIELD(pool_order, ordered_ms), FIELD(pool_order, billed_from_ms),
            FIELD(pool_order, price));

RECORD_TYPE(pool_view, FIELD_IN_PLACE(pool_view, pool, node_pool), FIELD(pool_view, state),
            FIELD(pool_view, problem), FIELD(pool_view, retry_in_ms), FIELD(pool_view, spent),
            FIELD_VECTOR_OF(pool_view, orders, pool_order), FIELD(pool_view, tag));

RECORD_TYPE(pool_listing, FIELD_VECTOR_OF(pool_listing, pools, pool_view), FIELD(pool_listing, now_ms));

RECORD_TYPE(pool_change, FIELD(pool_change, verb), FIELD(pool_change, name), FIELD(pool_change, settings));

bool node_pool_is_queued(const struct node_pool *pool)
{
    return text_list_has("slurm,sge,pbs", pool->provider);
}

bool node_is_away(const struct node *node)
{
    return !node->responding && (node_condition(node) & NODE_POWER_FLAGS);
}

const char *pool_state_name(enum pool_state state)
{
    static const char *const names[] = { "ready", "backing-off", "paused", "over-budget", "removed" };
    return state < COUNT_OF(names) ? names[state] : "unknown";
}

const char *order_stage_name(enum order_stage stage)
{
    static const char *const names[] = { "starting", "up", "stopping" };
    return stage < COUNT_OF(names) ? names[stage] : "unknown";
}

uint32_t pool_view_count(const struct pool_view *view, enum order_stage stage)
{
    uint32_t count = 0;
    vector_each (order, &view->orders)
        count += order->stage == stage;
    return count;
}
