#include "drmaa/control.h"

static const struct action {
    enum job_verb verb;
    uint32_t states; /* The states that the action suits, as in a job_filter. */
    int wrong_state_code;
    const char *needs;
} actions[] = {
    [DRMAA_CONTROL_SUSPEND] = { VERB_SUSPEND, JOB_STATE_BIT(JOB_RUNNING),
                                DRMAA_ERRNO_SUSPEND_INCONSISTENT_STATE, "running" },
    [DRMAA_CONTROL_RESUME] = { VERB_RESUME, JOB_STATE_BIT(JOB_SUSPENDED),
                               DRMAA_ERRNO_RESUME_INCONSISTENT_STATE, "suspended" },
    [DRMAA_CONTROL_HOLD] = { VERB_USER_HOLD, JOB_STATE_BIT(JOB_PENDING), DRMAA_ERRNO_HOLD_INCONSISTENT_STATE,
                             "queued" },
    [DRMAA_CONTROL_RELEASE] = { VERB_RELEASE, JOB_STATE_BIT(JOB_PENDING),
                                DRMAA_ERRNO_RELEASE_INCONSISTENT_STATE, "held" },
    [DRMAA_CONTROL_TERMINATE] = { VERB_CANCEL },
};

static bool suits(int action, int state)
{
    bool is_held = state == DRMAA_PS_USER_ON_HOLD || state == DRMAA_PS_SYSTEM_ON_HOLD;
    switch (action) {
    case DRMAA_CONTROL_SUSPEND:
        return state == DRMAA_PS_RUNNING;
    case DRMAA_CONTROL_RESUME:
        return state == DRMAA_PS_USER_SUSPENDED || state == DRMAA_PS_SYSTEM_SUSPENDED;
    case DRMAA_CONTROL_HOLD:
        return is_held || state == DRMAA_PS_QUEUED_ACTIVE;
    case DRMAA_CONTROL_RELEASE:
        return is_held;
    default:
        return true;
    }
}

static int recall_final_state(struct watcher *watcher, struct job_key key)
{
    pthread_mutex_lock(&watcher->lock);
    const struct watched *job = watch_list_find(&watcher->jobs, key);
    int state = job ? job->final_state : DRMAA_PS_UNDETERMINED;
    pthread_mutex_unlock(&watcher->lock);
    return state;
}

/* Returns the state of the last attempt that has this key. A task's own id, or an array's, is no key. */
static int state_in(const job_vector *jobs, struct job_key key)
{
    int state = DRMAA_PS_UNDETERMINED;
    vector_each (job, jobs) {
        if (job_family(job) == key.id && (job->array_id != 0) == (key.task != NO_TASK))
            state = ending_state_of(job);
    }
    return state;
}

/* If the job is a task of an array that the session has not met, begins to watch that whole array. */
static bool meet_array(struct call *call, struct job_key key, struct error *err)
{
    struct watcher *watcher = call->watcher;
    pthread_mutex_lock(&watcher->lock);
    bool is_new = key.task != NO_TASK && !watch_list_find(&watcher->jobs, key);
    if (is_new)
        watch_list_add(&watcher->jobs, key, NULL, false);
    pthread_mutex_unlock(&watcher->lock);
    if (!is_new)
        return true;
    struct job_filter whole = { .jobs = { &(struct job_ref){ .id = key.id }, 1 } };
    bool is_listed =
        watcher_look_up(watcher, call_client(call), &whole, &call->arena, &(job_vector){ 0 }, err);
    pthread_mutex_lock(&watcher->lock);
    watcher_wake(watcher);
    pthread_mutex_unlock(&watcher->lock);
    return is_listed;
}

static int find_state(struct call *call, const char *id, struct job_key *key, int *state, struct text_out out)
{
    struct error err;
    if (!job_key_parse(id, key, &err))
        return result_of_error(out, &err);
    if ((*state = recall_final_state(call->watcher, *key)))
        return DRMAA_ERRNO_SUCCESS;

    /* The live jobs are asked first, because that needs no read of the store. */
    job_ref_vector refs = job_keys_to_refs(&call->arena, &(job_key_vector){ key, 1 });
    struct job_query query = { job_refs_next_batch(&refs, &(size_t){ 0 }), REACH_LIVE };
    struct job_listing listing;
    if (!client_list_jobs(call_client(call), &query, &call->arena, &listing, &err))
        return result_of_error(out, &err);
    *state = state_in(&listing.jobs, *key);
    if (*state && *state != DRMAA_PS_FAILED)
        return DRMAA_ERRNO_SUCCESS;

    if (!meet_array(call, *key, &err))
        return result_of_error(out, &err);
    if ((*state = recall_final_state(call->watcher, *key)))
        return DRMAA_ERRNO_SUCCESS;
    if (!watcher_look_up(call->watcher, call_client(call), &query.filter, &call->arena, &listing.jobs, &err))
        return result_of_error(out, &err);
    *state = state_in(&listing.jobs, *key);
    return *state ? DRMAA_ERRNO_SUCCESS
                  : result_fail(out, DRMAA_ERRNO_INVALID_JOB,
                                "there is no job %s; `squeue` and `sacct` list them", id);
}

int drmaa_job_ps(const char *job_id, int *state, char *diagnosis, size_t diagnosis_size)
{
    if (!job_id || !state)
        return result_lacks(DIAGNOSIS, job_id ? "the place for the state" : "the job's id");
    AUTO_CALL struct call call = { 0 };
    int code = call_begin(&call, DIAGNOSIS);
    return code ? code : find_state(&call, job_id, &(struct job_key){ 0 }, state, DIAGNOSIS);
}

static bool is_about_state(enum error_code code)
{
    return code >= ERR_NO_JOB && code <= ERR_JOB_PENDING;
}

int control_apply(struct call *call, job_key_vector *keys, int action, struct text_out out)
{
    int code = DRMAA_ERRNO_SUCCESS;
    job_ref_vector refs = job_keys_to_refs(&call->arena, keys);
    for (size_t index = 0; index < refs.count;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        struct job_command command = { actions[action].verb, job_refs_next_batch(&refs, &index) };
        command.filter.states = actions[action].states;
        const struct job_command_result *result =
            client_call(call_client(call), MSG_JOB_COMMAND, &command, MSG_JOB_COMMAND_RESULT, &arena, &err);
        if (!result)
            return result_of_error(out, &err);
        vector_each (refusal, &result->refusals) {
            if (code || is_about_state(refusal->code))
                continue;
            error_fill(&err, refusal->code, "%s", text_or(refusal->text, "the cluster refused"));
            code = result_of_error(out, &err);
        }
    }
    return code;
}

static job_key_vector own_keys(struct call *call)
{
    job_key_vector keys = { 0 };
    pthread_mutex_lock(&call->watcher->lock);
    watched_vector jobs = watch_list_own(&call->watcher->jobs, &call->arena);
    /* A job in Grid Engine's error state has ended for the caller, but is still in the queue. */
    vector_each (job, &jobs) {
        if ((*job)->final_state != DRMAA_PS_DONE)
            arena_push(&call->arena, &keys, (*job)->key);
    }
    pthread_mutex_unlock(&call->watcher->lock);
    return keys;
}

int drmaa_control(const char *job_id, int action, char *diagnosis, size_t diagnosis_size)
{
    AUTO_CALL struct call call = { 0 };
    int code = job_id ? call_begin(&call, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the job's id");
    if (code)
        return code;
    if (action < 0 || (size_t)action >= COUNT_OF(actions))
        return result_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                           "there is no action %d; give one of the DRMAA_CONTROL_ constants", action);
    if (text_equal(job_id, DRMAA_JOB_IDS_SESSION_ALL)) {
        job_key_vector keys = own_keys(&call);
        return control_apply(&call, &keys, action, DIAGNOSIS);
    }
    struct job_key key;
    int state = DRMAA_PS_UNDETERMINED;
    if ((code = find_state(&call, job_id, &key, &state, DIAGNOSIS)))
        return code;
    if (!suits(action, state))
        return result_fail(DIAGNOSIS, actions[action].wrong_state_code,
                           "job %s is not %s; `squeue` shows its state", job_id, actions[action].needs);
    return state == DRMAA_PS_DONE ? DRMAA_ERRNO_SUCCESS
                                  : control_apply(&call, &(job_key_vector){ &key, 1 }, action, DIAGNOSIS);
}
