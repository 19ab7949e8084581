/* Waiting for a job is a subscription: the reply is sent with the commit that ends it. */
#include "controller/controller.h"
#include "core/restore.h"

static void subscribe(struct peer *peer, uint64_t job)
{
    struct list *waiters = map_get_id(&peer->controller->waiters, job);
    if (!waiters)
        map_put_id(&peer->controller->waiters, job, waiters = xcalloc(1, sizeof *waiters));
    list_append(waiters, &peer->waiter_link);
    peer->awaited_job = maybe_of((int64_t)job);
}

void waiters_forget(struct peer *peer)
{
    if (!peer->awaited_job.set)
        return;
    uint64_t job = (uint64_t)peer->awaited_job.value;
    struct list *waiters = map_get_id(&peer->controller->waiters, job);
    list_remove(waiters, &peer->waiter_link);
    peer->awaited_job.set = false;
    if (!waiters->first) {
        map_put_id(&peer->controller->waiters, job, NULL);
        free(waiters);
    }
}

void waiters_answer(struct controller *controller, uint64_t job, uint32_t status)
{
    for (const struct list *waiters; (waiters = map_get_id(&controller->waiters, job));) {
        struct peer *peer = CONTAINER_OF(waiters->first, struct peer, waiter_link);
        waiters_forget(peer);
        peer_reply(peer, MSG_ENDED, &(struct wait_reply){ status });
    }
}

static void wait_for(struct peer *peer, const void *request, const struct ended_jobs *ended_jobs)
{
    uint64_t id = ((const struct wait_request *)request)->id;
    const struct array *array = map_get_id(&ended_jobs->arrays, id);
    const struct job *job = map_get_id(&ended_jobs->jobs, id);
    struct error err;
    if (core_is_live(peer->controller->core, id)) {
        subscribe(peer, id);
    } else if (array || job) {
        peer_reply(peer, MSG_ENDED,
                   &(struct wait_reply){ array ? array->worst_status : job_wait_status(job) });
    } else {
        if (core_check_job_known(peer->controller->core, id, &err))
            error_fill(&err, ERR_NO_JOB, "there is no job %" PRIu64 "; `squeue` lists them", id);
        peer_refuse(peer, &err);
    }
}

static void name_job(const void *request, u64_vector *ids)
{
    vector_push(ids, ((const struct wait_request *)request)->id);
}

void waiters_handle_wait(struct peer *peer, const struct message *message)
{
    static const struct history_fetch_plan plan = { &wait_request_type, name_job, wait_for, NULL };
    history_fetch_then(peer, &plan, message->body);
}
