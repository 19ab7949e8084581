#include "client/pools_json.h"

#include "base/duration.h"
#include "client/json_text.h"

static json_t *text_or_null(const char *text)
{
    return text ? json_from_text(text) : json_null();
}

static json_t *machines_json(const struct pool_view *view)
{
    json_t *machines = json_array();
    vector_each (order, &view->orders)
        json_array_append_new(machines,
                              json_pack("{s:o, s:s, s:s, s:I}", "name", text_or_null(order->node), "state",
                                        order_stage_name(order->stage), "machine",
                                        short_text_printf("%s-%" PRIu64, view->tag, order->number).text,
                                        "ordered_ms", (json_int_t)order->ordered_ms));
    return machines;
}

static json_t *pool_json(const struct pool_view *view)
{
    const struct node_pool *pool = &view->pool;
    json_t *object = json_object();
    json_object_set_new(object, "name", json_from_text(pool->name));
    json_object_set_new(object, "provider", json_from_text(pool->provider));
    json_object_set_new(object, "state", json_string(pool_state_name(view->state)));
    json_object_set_new(object, "trouble", text_or_null(view->trouble));
    json_object_set_new(object, "retry_in_s", json_real((double)view->retry_in_ms / 1000));
    json_object_set_new(object, "min_nodes", json_integer(pool->min_nodes));
    json_object_set_new(object, "max_nodes", json_integer(pool->max_nodes));
    json_object_set_new(object, "idle_s",
                        pool->idle_s < DURATION_UNLIMITED ? json_integer(pool->idle_s) : json_null());
    for (enum order_stage stage = ORDER_STARTING; stage <= ORDER_STOPPING; stage++)
        json_object_set_new(object, order_stage_name(stage), json_integer(pool_view_count(view, stage)));
    json_object_set_new(object, "price", json_real(money_units(pool->price)));
    json_object_set_new(object, "budget",
                        pool->budget.set ? json_real(money_units((uint64_t)pool->budget.value))
                                         : json_null());
    json_object_set_new(object, "spent", json_real(money_units(view->spent)));
    json_object_set_new(object, "nodes", machines_json(view));
    return object;
}

json_t *pools_json(const struct pool_listing *listing)
{
    json_t *pools = json_array();
    vector_each (view, &listing->pools)
        json_array_append_new(pools, pool_json(view));
    return pools;
}
