/* Orders about jobs, nodes and partitions. */
#include "controller/controller.h"

#include "base/text.h"
#include "controller/access.h"
#include "core/node_events.h"
#include "os/clock.h"

enum {
    MAX_REASON_BYTES = 500
};

static void order_jobs(struct peer *peer, const void *order, const struct past *past)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_order_result result =
        core_order_jobs(peer->controller->core, clock_wall_ms(), &peer->caller, order, past, &arena);
    peer->controller->write_despite_trouble = true;
    peer_reply(peer, MSG_JOB_ORDER_RESULT, &result);
}

static bool is_requeue(const struct job_order *order)
{
    return order->verb == VERB_REQUEUE || order->verb == VERB_REQUEUE_HOLD;
}

static void name_ids(const void *request, u64_vector *ids)
{
    const struct job_order *order = request;
    if (order->changes && order->changes->dependency)
        recall_name_targets(order->changes->dependency, ids);
    for (size_t i = 0; is_requeue(order) && i < order->filter.jobs.count; i++)
        vector_push(ids, order->filter.jobs.items[i].id);
}

static const struct job_filter *name_families(const void *request)
{
    return &((const struct job_order *)request)->filter;
}

void orders_handle_jobs(struct peer *peer, const struct message *message)
{
    static const struct recall_plan usual = { &job_order_type, name_ids, order_jobs, NULL };
    static const struct recall_plan reviving = { &job_order_type, name_ids, order_jobs, name_families };
    recall_then(peer, is_requeue(message->body) ? &reviving : &usual, message->body);
}

static void answer(struct peer *peer, bool done, const struct error *err)
{
    peer->controller->write_despite_trouble |= done;
    if (done)
        peer_reply(peer, MSG_DONE, NULL);
    else
        peer_refuse(peer, err);
}

/* What an operator has ordered stands, or a node that is in doubt could bring itself back. */
static bool order_own_node(struct core *core, const struct node_order *order, struct error *err)
{
    const struct node *node = core_node_record(core, order->nodes);
    bool resumes = order->verb == NODE_RESUME || order->verb == NODE_UNDRAIN;
    if (!node || order->comment || !(resumes || (order->verb == NODE_DRAIN && *text_or(order->reason, ""))))
        return error_set(
            err, ERR_PERMISSION,
            "a node can only drain itself, with State=DRAIN and a Reason=, or resume; make other "
            "changes as an operator");
    if (node->down || (node->drain && node->reason_is_order))
        return !resumes ||
               error_set(err, ERR_PERMISSION, "an operator took node %s out of service; ask one to resume it",
                         node->name);
    const struct node_order resume = { order->nodes, NODE_RESUME };
    if (!core_order_nodes(core, clock_wall_ms(), &(struct caller){ .is_operator = true }, &resume, err))
        return false;
    /* Nothing starts between the two, and resuming first lets the reason replace an earlier one. */
    if (!resumes) {
        AUTO_FREE char *reason = xasprintf("%.*s", MAX_REASON_BYTES, order->reason);
        core_node_failed(core, clock_wall_ms(), order->nodes, reason);
    }
    return true;
}

void orders_handle_nodes(struct peer *peer, const struct message *message)
{
    struct core *core = peer->controller->core;
    struct error err;
    /* In trouble the core takes every node for silent, and would requeue jobs that still run. */
    answer(peer,
           commits_check_store(peer->controller, &err) &&
               (access_is_about_own_node(peer, message)
                    ? order_own_node(core, message->body, &err)
                    : core_order_nodes(core, clock_wall_ms(), &peer->caller, message->body, &err)),
           &err);
}

void orders_handle_partition(struct peer *peer, const struct message *message)
{
    struct error err;
    answer(peer,
           core_order_partition(peer->controller->core, clock_wall_ms(), &peer->caller, message->body, &err),
           &err);
}
