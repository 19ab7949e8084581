#include "core/lifecycle/updates.h"

#include "base/duration.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/footprint.h"
#include "core/lifecycle/job_trust.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/resizing.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/targets.h"
#include "model/limits.h"
#include "model/text_limits.h"

enum when {
    WHILE_PENDING,
    AT_ANY_TIME,
};

static const struct {
    const char *field;
    enum when when;
} changeable[] = {
    { "name", AT_ANY_TIME },          { "comment", AT_ANY_TIME },       { "extra", AT_ANY_TIME },
    { "wckey", AT_ANY_TIME },         { "requeue", AT_ANY_TIME },       { "mail_events", AT_ANY_TIME },
    { "mail_user", AT_ANY_TIME },     { "time_limit_s", AT_ANY_TIME },  { "nice", AT_ANY_TIME },
    { "priority", AT_ANY_TIME },      { "partition", WHILE_PENDING },   { "account", WHILE_PENDING },
    { "qos", WHILE_PENDING },         { "min_time_s", WHILE_PENDING },  { "begin_ms", WHILE_PENDING },
    { "deadline_ms", WHILE_PENDING }, { "work_dir", WHILE_PENDING },    { "stdin_path", WHILE_PENDING },
    { "stdout_path", WHILE_PENDING }, { "stderr_path", WHILE_PENDING }, { "limit_warning", WHILE_PENDING },
    { "qsub", AT_ANY_TIME },          { "reservation", WHILE_PENDING },
};

static bool refuse_started(const struct live_job *job, struct error *err)
{
    return error_set(err, ERR_JOB_NOT_PENDING,
                     "job %" PRIu64 " has started; requeue it with a hold to change that", job->record.id);
}

static bool assign(const struct live_job *job, struct job_spec *spec, const struct job_spec *values,
                   const char *field, struct error *err)
{
    size_t row = 0;
    while (row < COUNT_OF(changeable) && !text_equal(changeable[row].field, field))
        row++;
    bool listed = row < COUNT_OF(changeable);
    if (!(listed || text_after(field, "resources.")) || !record_assign(&job_spec_type, spec, values, field))
        return error_set(err, ERR_UNSUPPORTED, "a job's %.60s cannot be changed; submit it again", field);
    return !job->attempt || (listed && changeable[row].when == AT_ANY_TIME) || refuse_started(job, err);
}

/* Sets *limit_s to the new time limit, if the update sets one. */
static bool work_out_limit(const struct core *core, const struct live_job *job,
                           const struct job_changes *changes, struct maybe *limit_s, struct error *err)
{
    int64_t present_s = job->record.time_limit_s;
    if (strings_contain(&changes->fields, "time_limit_s"))
        *limit_s = changes->values.time_limit_s;
    if (changes->time_limit_change_s.set && present_s >= DURATION_UNLIMITED)
        return error_set(err, ERR_TIME_LIMIT,
                         "job %" PRIu64 " has no limit to adjust; set one with TimeLimit=", job->record.id);
    if (changes->time_limit_change_s.set) {
        int64_t change_s =
            MAX(MIN(changes->time_limit_change_s.value, DURATION_UNLIMITED), -DURATION_UNLIMITED);
        *limit_s = maybe_of(present_s + change_s);
    }
    if (changes->end_ms.set && !job->attempt)
        return error_set(err, ERR_JOB_PENDING,
                         "job %" PRIu64 " has no end time yet; set its TimeLimit or Deadline",
                         job->record.id);
    if (changes->end_ms.set) {
        int64_t left_ms = MAX(changes->end_ms.value, core->now_ms) - core->now_ms;
        *limit_s = maybe_of(left_ms / 1000 + job_elapsed_ms(&job->record, core->now_ms) / 1000 + 1);
    }
    limit_s->value = MIN(limit_s->value, DURATION_UNLIMITED);
    return !limit_s->set || limit_s->value > 0 ||
           error_set(err, ERR_TIME_LIMIT,
                     "that would leave job %" PRIu64 " no time at all; cancel it instead", job->record.id);
}

static bool check_rights(const struct caller *caller, const struct live_job *job, const struct job_spec *spec,
                         struct maybe limit_s, struct error *err)
{
    const struct job_spec *present = job->record.spec;
    bool reranked =
        spec->priority.set != present->priority.set || spec->priority.value != present->priority.value;
    if ((reranked || spec->nice < MIN(present->nice, 0)) &&
        !caller_check_operator(caller, "raise a priority", err))
        return false;
    return !job->attempt || maybe_or(limit_s, 0) <= job->record.time_limit_s ||
           caller_check_operator(caller, "extend a running job", err);
}

/* Checks the bytes that the update would add. An update that adds none is always allowed, even if a limit has
 * been lowered since the job was submitted. */
static bool check_size(const struct core *core, const struct live_job *job, uint32_t task_count,
                       const struct job_spec *spec, const struct dependency *dependency, struct arena *arena,
                       struct error *err)
{
    const struct job_spec *earlier = specs_whole(job, arena);
    size_t bytes = record_size(&job_spec_type, spec), earlier_bytes = record_size(&job_spec_type, earlier),
           dependency_bytes = footprint_of_dependency(dependency);
    if (!text_limits_check_job(spec, earlier, err))
        return false;
    uint64_t growth = bytes - MIN(bytes, earlier_bytes);
    if (growth > LIMIT_NAME_BYTES && growth * task_count > LIMIT_ARRAY_GROWTH_BYTES)
        return error_set(err, ERR_TOO_LARGE,
                         "that would add more than %s to the records of the array's tasks; shorten it",
                         size_text(LIMIT_ARRAY_GROWTH_BYTES).text);
    return (!growth || footprint_check(core, spec->uid, bytes, err)) &&
           (dependency_bytes <= footprint_of_dependency(job->record.dependency) ||
            footprint_check(core, spec->uid, dependency_bytes, err));
}

static void make_changes(struct core *core, struct live_job *job, const struct job_spec *spec,
                         const struct job_changes *changes, struct maybe limit_s,
                         const struct ended_jobs *ended_jobs)
{
    jobs_set_spec(core, job, spec);
    tables_touch_job(core, job);
    /* Clearing the digest forces a cluster event, so that clients that cache the job read it again. */
    job->last_event = 0;
    if (changes->throttle.set) {
        job->array->throttle = (uint32_t)MIN((uint64_t)changes->throttle.value, UINT32_MAX);
        tables_touch_array(core, job->array);
        arrays_unpark(core, job->array);
    }
    if (job->attempt) {
        job->record.time_limit_s = maybe_or(limit_s, job->record.time_limit_s);
        charges_follow(core, job);
        if (limit_s.set)
            messages_send_desired_states(core, job);
        mail_follow_time_limit(core, job);
        return;
    }
    queueing_refit(core, job);
    tables_review_soon(core, job);
    if (changes->dependency)
        dependencies_set(core, job, changes->dependency, ended_jobs);
}

/* A job that moves to another account, QOS or partition counts as newly submitted there. The job is taken out
 * of the counts during the check, because its old and new places may share a count, as two accounts share
 * their parent's. */
static bool check_waiting(struct core *core, const struct caller *caller, struct live_job *job,
                          uint32_t task_count, struct job_spec *spec, struct arena *arena, struct error *err)
{
    const struct job_spec *old = job->record.spec;
    bool stays = text_equal(spec->account, old->account) && text_equal(spec->qos, old->qos) &&
                 text_equal(spec->partition, old->partition);
    int64_t moving = stays ? 0 : task_count;
    charges_count_tasks(job, -moving);
    bool acceptable = admission_check(core, caller, spec, (uint64_t)moving, arena, err);
    charges_count_tasks(job, moving);
    return acceptable;
}

static bool update(struct core *core, const struct caller *caller, struct live_job *job, uint32_t task_count,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs, bool only_check,
                   struct error *err)
{
    if (!job_trust_check_run(core, caller, &job->record, err))
        return false;
    if (resizing_is_asked(job, changes))
        return resizing_shrink(core, job, changes, only_check, err);
    if (job->record.spec->grows)
        return error_set(err, ERR_DISABLED, "job %" PRIu64 " is a request to grow; cancel it, and ask again",
                         job->record.id);
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec spec = *specs_whole(job, &arena);
    spec.from_untrusted_host |= caller->is_operator_elsewhere;
    struct maybe limit_s = { 0 };
    vector_each (field, &changes->fields) {
        if (!assign(job, &spec, &changes->values, *field, err))
            return false;
    }
    if (changes->dependency && job->attempt)
        return refuse_started(job, err);
    if (changes->throttle.set && !job->array)
        return error_set(err, ERR_ARRAY, "job %" PRIu64 " is no array, so it has no throttle",
                         job->record.id);
    if (!work_out_limit(core, job, changes, &limit_s, err) || !check_rights(caller, job, &spec, limit_s, err))
        return false;
    if (!check_size(core, job, task_count, &spec, changes->dependency, &arena, err))
        return false;
    spec.time_limit_s = limit_s.set ? limit_s : spec.time_limit_s;

    /* An operator may extend a running job beyond its partition's limit, so a running job is not checked
     * against its partition again. */
    bool acceptable = job->attempt ? admission_check_values(&spec, err)
                                   : check_waiting(core, caller, job, task_count, &spec, &arena, err);
    if (!acceptable ||
        (changes->dependency && !targets_check(core, job, changes->dependency, ended_jobs, err)))
        return false;
    if (!only_check)
        make_changes(core, job, &spec, changes, limit_s, ended_jobs);
    return true;
}

bool updates_check(struct core *core, const struct caller *caller, struct live_job *job, uint32_t task_count,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs, struct error *err)
{
    return update(core, caller, job, task_count, changes, ended_jobs, true, err);
}

void updates_apply(struct core *core, const struct caller *caller, struct live_job *job,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs)
{
    update(core, caller, job, tables_task_count(job), changes, ended_jobs, false, &(struct error){ 0 });
}
