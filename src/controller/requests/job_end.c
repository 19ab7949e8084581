#include "controller/requests/job_end.h"

#include "controller/loop/history_fetch.h"
#include "controller/loop/reply.h"
#include "controller/requests/job_waiters.h"
#include "controller/requests/privacy.h"
#include "core/restore.h"

static bool on_ended(struct peer *peer, const void *request, const struct effect *news)
{
    (void)request;
    peer_reply(peer, MSG_ENDED, &(struct wait_reply){ news->ended.status });
    return true;
}

/* An array's first task may have ended while others are live, so any one record of the job is judged. */
static bool is_hidden(const struct peer *peer, uint64_t id, const struct job *ended)
{
    if (!privacy_applies(peer, ASPECT_PRESENCE))
        return false;
    AUTO_ARENA struct arena arena = { 0 };
    job_vector live = { 0 };
    const struct job_filter filter = { .jobs = { .items = &(struct job_ref){ id }, .count = 1 } };
    core_list_jobs(peer->controller->core, &filter, &(uint64_t){ 0 }, 1, &arena, &live);
    const struct job *job = live.count ? live.items : ended;
    return job && privacy_hides_job(peer, ASPECT_PRESENCE, job);
}

static void wait_for(struct peer *peer, const void *request, const struct ended_jobs *ended_jobs)
{
    uint64_t id = ((const struct wait_request *)request)->id;
    const struct array *array = map_get_id(&ended_jobs->arrays, id);
    const struct job *job = map_get_id(&ended_jobs->jobs, id);
    struct error err;
    bool hidden = is_hidden(peer, id, job);
    if (!hidden && core_is_live(peer->controller->core, id)) {
        job_waiters_add(peer, id, EFFECT_ENDED, on_ended, NULL);
    } else if (!hidden && (array || job)) {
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
