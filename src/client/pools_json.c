#include "client/pools_json.h"

#include "base/duration.h"
#include "client/json_build.h"

static void add_machine(json_t *machines, const struct pool_order *order, const char *tag)
{
    json_t *object = json_add_item(machines);
    json_set_text(object, "name", order->node);
    json_set_text(object, "state", order_stage_name(order->stage));
    json_set_text(object, "machine", short_text_printf("%s-%" PRIu64, tag, pool_order_machine(order)).text);
    json_set_text(object, "outer_id", order->outer_id);
    json_set_text(object, "outer_state", order->outer_state);
    json_set_time(object, "order_time", maybe_of(order->ordered_ms));
}

static void add_pool(json_t *pools, const struct pool_view *view)
{
    const struct node_pool *pool = &view->pool;
    json_t *object = json_add_item(pools);
    json_set_text(object, "name", text_or(pool->name, ""));
    json_set_text(object, "provider", text_or(pool->provider, ""));
    json_set_text(object, "state", pool_state_name(view->state));
    json_set_text(object, "trouble", view->problem);
    json_set_seconds(object, "retry_in_s", view->retry_in_ms);
    json_set_count(object, "min_nodes", pool->min_nodes);
    json_set_count(object, "max_nodes", pool->max_nodes);
    json_set_maybe(object, "idle_s", (struct maybe){ pool->idle_s < DURATION_UNLIMITED, pool->idle_s });
    for (enum order_stage stage = ORDER_STARTING; stage <= ORDER_STOPPING; stage++)
        json_set_count(object, order_stage_name(stage), pool_view_count(view, stage));
    json_set_real(object, "price", money_units(pool->price));
    json_object_set_new(object, "budget",
                        pool->budget.set ? json_real(money_units((uint64_t)pool->budget.value))
                                         : json_null());
    json_set_real(object, "spent", money_units(view->spent));
    json_t *machines = json_add_list(object, "nodes");
    vector_each (order, &view->orders)
        add_machine(machines, order, view->tag);
}

json_t *pools_json(const struct pool_listing *listing)
{
    json_t *pools = json_array();
    vector_each (view, &listing->pools)
        add_pool(pools, view);
    return pools;
}
