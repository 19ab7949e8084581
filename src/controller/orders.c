/* Orders about jobs, nodes and partitions. */
#include "controller/controller.h"

#include "os/clock.h"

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

void orders_handle_nodes(struct peer *peer, const struct message *message)
{
    struct error err;
    /* In trouble the core takes every node for silent, and would requeue jobs that still run. */
    answer(peer,
           commits_check_store(peer->controller, &err) &&
               core_order_nodes(peer->controller->core, clock_wall_ms(), &peer->caller, message->body, &err),
           &err);
}

void orders_handle_partition(struct peer *peer, const struct message *message)
{
    struct error err;
    answer(peer,
           core_order_partition(peer->controller->core, clock_wall_ms(), &peer->caller, message->body, &err),
           &err);
}
