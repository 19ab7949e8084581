/* drmaa_wait and drmaa_synchronize, which sleep until the watcher has seen jobs end. Every static function
 * here is called with the watcher's lock held. */
#include "drmaa/session.h"

#include "base/duration.h"

#include <time.h>

struct wait {
    struct watcher *watcher;
    struct timespec start;
    long timeout_s;
    uint64_t failures; /* The watcher's count when the wait began. */
    bool has_woken_watcher;
    struct text_out out;
};

static struct wait begin_wait(struct watcher *watcher, long timeout_s, struct text_out out)
{
    struct wait wait = { watcher, .timeout_s = timeout_s, .failures = watcher->failures, .out = out };
    clock_gettime(CLOCK_MONOTONIC, &wait.start);
    return wait;
}

/* Returns DRMAA_ERRNO_SUCCESS if the caller should look at its jobs again. */
static int await_change(struct wait *wait, long least_timeout_s)
{
    struct watcher *watcher = wait->watcher;
    if (!wait->has_woken_watcher)
        watcher_wake(watcher);
    wait->has_woken_watcher = true;
    if (watcher->is_stopped)
        return result_fail(wait->out, DRMAA_ERRNO_NO_ACTIVE_SESSION, "the session was ended during the wait");
    if (watcher->failures != wait->failures)
        return result_fail(wait->out, DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE, "%s", watcher->failure.text);
    struct timespec deadline = wait->start;
    long timeout_s = MAX(wait->timeout_s, least_timeout_s);
    deadline.tv_sec += wait->timeout_s < 0 ? DURATION_UNLIMITED : MIN(timeout_s, DURATION_UNLIMITED);
    if (pthread_cond_timedwait(&watcher->changed, &watcher->lock, &deadline))
        return result_fail(wait->out, DRMAA_ERRNO_EXIT_TIMEOUT, "the wait ran out after %ld s; wait again",
                           timeout_s);
    return DRMAA_ERRNO_SUCCESS;
}

static int await_job(struct wait *wait, const struct watched *job)
{
    /* Another session's job is looked up however short the timeout is, because it may have ended long ago. */
    int code = DRMAA_ERRNO_SUCCESS;
    while (job->stage == WATCH_UNFINISHED && !code)
        code = await_change(wait, job->is_known ? 0 : OUTAGE_TIMEOUT_S);
    if (job->stage == WATCH_ABSENT)
        return result_fail(wait->out, DRMAA_ERRNO_INVALID_JOB,
                           "there is no job %s; `squeue` and `sacct` list them", job->name);
    return job->stage == WATCH_UNFINISHED ? code : DRMAA_ERRNO_SUCCESS;
}

static int find_job(struct wait *wait, const char *id, struct watched **job)
{
    struct job_key key;
    struct error err;
    if (!job_key_parse(id, &key, &err))
        return result_fail(wait->out, DRMAA_ERRNO_INVALID_JOB, "%s", err.text);
    *job = watch_list_add(&wait->watcher->jobs, key, id, false);
    return DRMAA_ERRNO_SUCCESS;
}

static int await_any(struct wait *wait, struct watched **job)
{
    const struct watch_list *jobs = &wait->watcher->jobs;
    int code = DRMAA_ERRNO_SUCCESS;
    while (!jobs->ended.first) {
        if (code)
            return code;
        if (!jobs->own_unfinished)
            return result_fail(wait->out, DRMAA_ERRNO_INVALID_JOB,
                               "this session has no job left to wait for");
        code = await_change(wait, 0);
    }
    *job = CONTAINER_OF(jobs->ended.first, struct watched, link);
    return DRMAA_ERRNO_SUCCESS;
}

static int await_named(struct wait *wait, const char *id, struct watched **job)
{
    int code = find_job(wait, id, job);
    if (code || (code = await_job(wait, *job)))
        return code;
    if ((*job)->stage == WATCH_REAPED)
        return result_fail(wait->out, DRMAA_ERRNO_INVALID_JOB,
                           "the end of job %s has been reported already; `sacct` still shows it", id);
    return DRMAA_ERRNO_SUCCESS;
}

static int await_all(struct wait *wait, const char *const *ids, bool dispose, struct arena *arena)
{
    watched_vector jobs = { 0 };
    for (bool has_own = false; *ids; ids++) {
        struct watched *job;
        if (!text_equal(*ids, DRMAA_JOB_IDS_SESSION_ALL)) {
            int code = find_job(wait, *ids, &job);
            if (code)
                return code;
            arena_push(arena, &jobs, job);
        } else if (!has_own) {
            watched_vector own = watch_list_own(&wait->watcher->jobs, arena);
            vector_each (each, &own)
                arena_push(arena, &jobs, *each);
            has_own = true;
        }
    }
    /* Jobs that are not known to exist come first, so that a wrong id is reported without a long wait. */
    vector_each (job, &jobs) {
        int code = DRMAA_ERRNO_SUCCESS;
        while (!(*job)->is_known && !code)
            code =
                (*job)->stage == WATCH_ABSENT ? await_job(wait, *job) : await_change(wait, OUTAGE_TIMEOUT_S);
        if (code)
            return code;
    }
    vector_each (job, &jobs) {
        int code = await_job(wait, *job);
        if (code)
            return code;
    }
    vector_each (job, &jobs) {
        if (dispose && (*job)->stage == WATCH_ENDED)
            free(watch_list_reap(&wait->watcher->jobs, *job));
    }
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_wait(const char *job_id, char *ended_id, size_t ended_id_size, int *status, signed long timeout,
               drmaa_attr_values_t **usage, char *diagnosis, size_t diagnosis_size)
{
    AUTO_CALL struct call call = { 0 };
    int code = job_id ? call_begin(&call, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the job's id");
    if (code)
        return code;
    struct watched *job = NULL;
    pthread_mutex_lock(&call.watcher->lock);
    struct wait wait = begin_wait(call.watcher, timeout, DIAGNOSIS);
    code = text_equal(job_id, DRMAA_JOB_IDS_SESSION_ANY) ? await_any(&wait, &job)
                                                         : await_named(&wait, job_id, &job);
    AUTO_FREE struct ending *ending = code ? NULL : watch_list_reap(&call.watcher->jobs, job);
    pthread_mutex_unlock(&call.watcher->lock);
    if (code)
        return code;

    result_copy((struct text_out){ ended_id, ended_id_size }, job->name);
    if (status)
        *status = ending->status;
    if (usage) {
        string_vector items = text_split(&call.arena, ending->usage, "\n");
        *usage = result_values(&items);
    }
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_synchronize(const char *job_ids[], signed long timeout, int dispose, char *diagnosis,
                      size_t diagnosis_size)
{
    AUTO_CALL struct call call = { 0 };
    int code = job_ids ? call_begin(&call, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the list of ids");
    if (code)
        return code;
    pthread_mutex_lock(&call.watcher->lock);
    struct wait wait = begin_wait(call.watcher, timeout, DIAGNOSIS);
    code = await_all(&wait, job_ids, dispose, &call.arena);
    pthread_mutex_unlock(&call.watcher->lock);
    return code;
}
