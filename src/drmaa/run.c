/* drmaa_run_job and drmaa_run_bulk_jobs, which submit a template and add its jobs to the watch list. */
#include "drmaa/control.h"
#include "drmaa/submission.h"

#include <string.h>

/* This holds the longest number that a job can have. */
enum {
    MIN_ID_BYTES = 20
};

struct new_jobs {
    job_key_vector keys;
    string_vector names;
};

static void add_job(struct arena *arena, const struct submitted *submitted, int64_t task,
                    struct new_jobs *jobs)
{
    struct job_key key = { submitted->id, task };
    arena_push(arena, &jobs->keys, key);
    arena_push(arena, &jobs->names, job_key_text(arena, key, submitted->dialect, submitted->server));
}

static int submit(struct call *call, const struct attributes *attributes, const struct range *tasks,
                  struct new_jobs *jobs, struct text_out out)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct cluster_cache cache = { .arena = &arena, .client = call_client(call) };
    struct submitted submitted;
    struct error err;
    if (!submission_send(&cache, attributes, tasks, &submitted, &err)) {
        int code = result_of_error(out, &err);
        return code == DRMAA_ERRNO_INVALID_JOB ? DRMAA_ERRNO_DENIED_BY_DRM : code;
    }
    if (!tasks)
        add_job(&call->arena, &submitted, NO_TASK, jobs);
    else
        range_each (task, tasks)
            add_job(&call->arena, &submitted, task, jobs);
    return DRMAA_ERRNO_SUCCESS;
}

/* The tasks of an array share one working folder, so tasks with folders of their own are an array each. */
static int submit_each(struct call *call, const struct attributes *attributes, const struct range *tasks,
                       struct new_jobs *jobs, struct text_out out)
{
    range_each (task, tasks) {
        int code = submit(call, attributes, &(struct range){ task, task, 1 }, jobs, out);
        if (code) {
            /* The caller will not learn the ids of the earlier tasks, so they must not be left running. */
            control_apply(call, &jobs->keys, DRMAA_CONTROL_TERMINATE, (struct text_out){ 0 });
            return code;
        }
    }
    return DRMAA_ERRNO_SUCCESS;
}

static int run(struct call *call, const drmaa_job_template_t *jt, const struct range *tasks,
               struct new_jobs *jobs, struct text_out out)
{
    int code = jt ? call_begin(call, out) : result_lacks(out, "the template");
    if (code)
        return code;
    struct attributes attributes = template_read(jt, &call->arena);
    bool has_own_folders = tasks && strstr(text_or(attributes.work_dir, ""), DRMAA_PLACEHOLDER_INCR);
    if ((code = (has_own_folders ? submit_each : submit)(call, &attributes, tasks, jobs, out)))
        return code;
    pthread_mutex_lock(&call->watcher->lock);
    for (size_t i = 0; i < jobs->keys.count; i++)
        watch_list_add(&call->watcher->jobs, jobs->keys.items[i], jobs->names.items[i], true);
    watcher_wake(call->watcher);
    pthread_mutex_unlock(&call->watcher->lock);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_run_job(char *job_id, size_t job_id_size, const drmaa_job_template_t *jt, char *diagnosis,
                  size_t diagnosis_size)
{
    if (!job_id || job_id_size < MIN_ID_BYTES)
        return result_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                           "the job's id may not fit its buffer; pass one of DRMAA_JOBNAME_BUFFER bytes");
    AUTO_CALL struct call call = { 0 };
    struct new_jobs jobs = { 0 };
    int code = run(&call, jt, NULL, &jobs, DIAGNOSIS);
    vector_each (name, &jobs.names)
        result_copy((struct text_out){ job_id, job_id_size }, *name);
    return code;
}

int drmaa_run_bulk_jobs(drmaa_job_ids_t **job_ids, const drmaa_job_template_t *jt, int first, int last,
                        int step, char *diagnosis, size_t diagnosis_size)
{
    if (!job_ids)
        return result_lacks(DIAGNOSIS, "the place for the list");
    if (first < 1 || last < first || (uint32_t)last > RANGES_MAX_ID || step < 1)
        return result_fail(DIAGNOSIS, DRMAA_ERRNO_INVALID_ARGUMENT,
                           "cannot count from %d to %d in steps of %d; count upwards, between 1 and %u",
                           first, last, step, RANGES_MAX_ID);
    AUTO_CALL struct call call = { 0 };
    struct new_jobs jobs = { 0 };
    struct range tasks = { (uint32_t)first, (uint32_t)last, MIN((uint32_t)step, RANGES_MAX_ID) };
    int code = run(&call, jt, &tasks, &jobs, DIAGNOSIS);
    if (!code)
        *job_ids = result_job_ids(&jobs.names);
    return code;
}
