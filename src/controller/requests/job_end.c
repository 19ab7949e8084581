#include "controller/requests/job_end.h"

#include "controller/loop/history_fetch.h"
#include "controller/loop/reply.h"
#include "controller/requests/job_waiters.h"
#include "core/restore.h"

static bool on_ended(struct peer *peer, const void *request, const struct effect *news)
{
    (void)request;
    peer_reply(peer, MSG_ENDED, &(struct wait_reply){ news->ended.status });
    return true;
}

static void wait_for(struct peer *peer, const void *request, const struct ended_jobs *ended_jobs)
{
    uint64_t id = ((const struct wait_request *)request)->id;
    const struct array *array = map_get_id(&ended_jobs->arrays, id);
    const struct job *job = map_get_id(&ended_jobs->jobs, id);
    struct error err;
    if (core_is_live(peer->controller->core, id)) {
        job_waiters_add(peer, id, EFFECT_ENDED, on_ended, NULL);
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

void job_end_handle_wait(struct peer *peer, const struct message *message)
{
    static const struct history_fetch_plan plan = { &wait_request_type, name_job, wait_for, NULL };
    history_fetch_then(peer, &plan, message->body);
}
