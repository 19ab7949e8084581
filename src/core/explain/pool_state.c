#include "core/explain/pool_state.h"

#include "core/explain/format.h"

enum {
    MAX_PILOTS_NAMED = 10
};

static void name_pilots(struct findings *findings, const struct pool_view *view)
{
    size_t named = 0;
    vector_each (order, &view->orders) {
        if (order->stage != ORDER_STARTING || !order->outer_id || pool_order_machine(order) != order->number)
            continue;
        if (named++ < MAX_PILOTS_NAMED)
            findings_say(findings, "Pilot %s is %s.", order->outer_id,
                         text_or(order->outer_state, "submitted"));
    }
    if (named > MAX_PILOTS_NAMED)
        findings_say(findings, "`rota pool status %s` lists the others.", view->pool.name);
    if (named && named >= view->pool.max_queued)
        findings_say(findings, "No more pilots may wait at once (MaxQueued).");
}

static void explain_ready(struct findings *findings, const struct pool_view *view)
{
    const char *name = view->pool.name;
    uint32_t starting = pool_view_count(view, ORDER_STARTING);
    if (starting)
        findings_add(findings, "pool", WEIGHT_NOTE, "Pool %s has asked for %s, which %s yet to join.", name,
                     format_count(starting, "node").text, starting == 1 ? "has" : "have");
    else
        findings_add(findings, "pool", WEIGHT_NOTE,
                     "Pool %s will ask for nodes once that is all that the job lacks.", name);
    name_pilots(findings, view);
    if (view->problem)
        findings_say(findings, "Its last trouble: %s.", view->problem);
}

static void explain_pool(struct findings *findings, const struct pool_view *view)
{
    const char *name = view->pool.name;
    switch (view->state) {
    case POOL_READY:
        explain_ready(findings, view);
        break;
    case POOL_BACKING_OFF:
        findings_add(findings, "pool", WEIGHT_ATTENTION, "Pool %s got no node (%s), and tries again in %s.",
                     name, text_or(view->problem, "no reason is known"), format_span(view->retry_in_ms).text);
        findings_advise(findings, "Once the cause is mended, `rota pool resume %s` tries at once.", name);
        break;
    case POOL_PAUSED:
        findings_add(findings, "pool", WEIGHT_ATTENTION, "Pool %s is paused.", name);
        if (view->problem)
            findings_say(findings, "Its last trouble: %s.", view->problem);
        findings_advise(findings, "An operator can run `rota pool resume %s`.", name);
        break;
    case POOL_OVER_BUDGET:
        findings_add(findings, "pool", WEIGHT_ATTENTION, "Pool %s has spent its budget of %.2f.", name,
                     money_units((uint64_t)view->pool.budget.value));
        findings_advise(findings, "An operator can raise its Budget, or run `rota pool reset %s`.", name);
        break;
    case POOL_REMOVED:
        break;
    }
}

void pool_state_explain(struct findings *findings, const pool_facts_vector *pools)
{
    vector_each (pool, pools) {
        if (!pool->too_short_lived) {
            explain_pool(findings, &pool->view);
            continue;
        }
        findings_add(findings, "pool", WEIGHT_ATTENTION,
                     "The nodes of pool %s last %s, which is too short for the job's time limit.",
                     pool->view.pool.name, format_span(1000 * pool->view.pool.lifetime_s).text);
        findings_advise(findings, "Give it a shorter --time, or a --time-min to which that may be cut.");
    }
}
