#include "model/node_pool.h"

#include "base/duration.h"
#include "model/notice.h"

#include <string.h>
#include <strings.h>

enum {
    JOINING_S = 30 /* This much of a node's lifetime is allowed for it to join. */
};

RECORD_TYPE(node_pool, FIELD(node_pool, name), FIELD(node_pool, provider), FIELD(node_pool, nodes),
            FIELD(node_pool, has_fixed_nodes), FIELD(node_pool, min_nodes), FIELD(node_pool, max_nodes),
            FIELD(node_pool, weight), FIELD(node_pool, idle_s), FIELD(node_pool, start_timeout_s),
            FIELD(node_pool, call_timeout_s), FIELD(node_pool, lifetime_s), FIELD(node_pool, price),
            FIELD(node_pool, budget), FIELD(node_pool, variables), FIELD(node_pool, grace_s),
            FIELD(node_pool, pilot_nodes), FIELD(node_pool, max_queued), FIELD(node_pool, allows_local_jobs));

RECORD_TYPE(pool_record, FIELD_IN_PLACE(pool_record, pool, node_pool), FIELD(pool_record, settings),
            FIELD(pool_record, paused), FIELD(pool_record, spent), FIELD(pool_record, next_max_nodes),
            FIELD(pool_record, pause_reason));

RECORD_TYPE(pool_order, FIELD(pool_order, pool), FIELD(pool_order, node), FIELD(pool_order, number),
            FIELD(pool_order, stage), FIELD(pool_order, ordered_ms), FIELD(pool_order, billed_from_ms),
            FIELD(pool_order, price), FIELD(pool_order, pilot), FIELD(pool_order, outer_id),
            FIELD(pool_order, outer_state), FIELD(pool_order, is_retired));

RECORD_TYPE(pool_view, FIELD_IN_PLACE(pool_view, pool, node_pool), FIELD(pool_view, state),
            FIELD(pool_view, problem), FIELD(pool_view, retry_in_ms), FIELD(pool_view, spent),
            FIELD_VECTOR_OF(pool_view, orders, pool_order), FIELD(pool_view, tag),
            FIELD(pool_view, settings));

RECORD_TYPE(pool_listing, FIELD_VECTOR_OF(pool_listing, pools, pool_view), FIELD(pool_listing, now_ms));

RECORD_TYPE(pool_change, FIELD(pool_change, verb), FIELD(pool_change, name), FIELD(pool_change, settings));

bool node_pool_is_queued(const struct node_pool *pool)
{
    return text_list_has("slurm,sge,pbs", pool->provider);
}

int64_t node_pool_longest_job_s(const struct node_pool *pool)
{
    return pool->lifetime_s >= DURATION_UNLIMITED
               ? DURATION_UNLIMITED
               : pool->lifetime_s - JOINING_S - notice_lead_ms(pool->grace_s) / 1000;
}

bool node_pool_lasts_for(const struct node_pool *pool, int64_t time_limit_s)
{
    return time_limit_s >= DURATION_UNLIMITED || time_limit_s <= node_pool_longest_job_s(pool);
}

static const char *value_if_same_key(const char *setting, const char *key)
{
    size_t length = strcspn(key, "=");
    return strncasecmp(setting, key, length) == 0 ? text_after(setting + length, "=") : NULL;
}

const char *pool_settings_get(const string_vector *settings, const char *key)
{
    const char *value = NULL;
    vector_each (setting, settings)
        value = text_or(value_if_same_key(*setting, key), value);
    return value;
}

string_vector pool_settings_merge(struct arena *arena, const string_vector *settings,
                                  const string_vector *changes)
{
    string_vector merged = { 0 };
    vector_each (setting, settings) {
        if (!pool_settings_get(changes, *setting))
            arena_push(arena, &merged, arena_strdup(arena, *setting));
    }
    vector_each (change, changes) {
        if (!text_equal(strchr(*change, '='), "=") || !pool_settings_get(settings, *change))
            arena_push(arena, &merged, *change);
    }
    return merged;
}

uint64_t pool_order_machine(const struct pool_order *order)
{
    return order->pilot ? order->pilot : order->number;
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
