#include "core/lifecycle/steps.h"

#include "base/text.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/job_trust.h"
#include "core/lifecycle/kept_reports.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/step_layout.h"
#include "core/lifecycle/step_records.h"
#include "core/lifecycle/store_limit.h"
#include "core/lifecycle/tables.h"
#include "model/limits.h"
#include "model/step_layout.h"
#include "model/step_status.h"
#include "model/text_limits.h"

#include <string.h>

static struct run_id id_of(const struct job_step *step)
{
    return (struct run_id){ step->job, step->attempt, maybe_of(step->id) };
}

void steps_attach(struct live_attempt *attempt, const struct job_step *step)
{
    struct job_step *clone = record_clone(&job_step_type, step);
    vector_push(&attempt->record->steps, *clone);
    struct step_storage storage = { clone };
    vector_each (alloc, &clone->node_allocs) {
        if (!alloc->released)
            map_put_text(&storage.unreleased, alloc->node, alloc);
    }
    vector_push(&attempt->step_storage, storage);
}

static void free_storage(struct step_storage *storage)
{
    map_free(&storage->unreleased, NULL);
    free(storage->step);
    free(storage->outcome);
}

void steps_detach_all(struct live_attempt *attempt)
{
    vector_each (storage, &attempt->step_storage)
        free_storage(storage);
    vector_free(&attempt->step_storage);
    vector_free(&attempt->record->steps);
}

struct job_step *steps_find(const struct live_job *job, int64_t id)
{
    for (size_t i = 0; job->attempt && i < job->attempt->record->steps.count; i++) {
        if (job->attempt->record->steps.items[i].id == id)
            return &job->attempt->record->steps.items[i];
    }
    return NULL;
}

static struct map *unreleased_allocs(const struct live_job *job, const struct job_step *step)
{
    return &job->attempt->step_storage.items[step - job->attempt->record->steps.items].unreleased;
}

static struct node_alloc *alloc_on(const struct live_job *job, const struct job_step *step, const char *node)
{
    return map_get_text(unreleased_allocs(job, step), node);
}

static void send_stop(struct core *core, const struct job_step *step, const char *node)
{
    tables_emit(core, (struct effect){ EFFECT_DESIRED_STATE, node,
                                       .desired = { id_of(step), core->epoch, step->desired_stop } });
}

void steps_stop(struct core *core, struct live_job *job, struct job_step *step, enum stop_cause cause)
{
    if (step->desired_stop != STOP_NONE)
        return;
    step->desired_stop = cause;
    step_records_touch(core, job, step);
    vector_each (alloc, &step->node_allocs) {
        if (!alloc->released)
            send_stop(core, step, alloc->node);
    }
    tables_emit(core, (struct effect){ EFFECT_NOTIFY, .notification = { id_of(step), true, cause } });
}

void steps_disown_success(struct live_job *job)
{
    job->attempt->record->has_succeeded = false;
    vector_each (step, &job->attempt->record->steps)
        step->is_whole_job = false;
}

static void send_limit(struct core *core, const struct job_step *step, const char *node)
{
    tables_emit(
        core, (struct effect){ EFFECT_SIGNAL, node,
                               .signal = { id_of(step), core->epoch, .step_limit_s = step->time_limit_s } });
}

void steps_set_limit(struct core *core, struct live_job *job, struct job_step *step, int64_t limit_s)
{
    step->time_limit_s = maybe_of(limit_s);
    step->has_new_limit = true;
    step_records_touch(core, job, step);
    vector_each (alloc, &step->node_allocs) {
        if (!alloc->released)
            send_limit(core, step, alloc->node);
    }
}

void steps_send_message(struct core *core, const struct job_step *step, const char *message)
{
    vector_each (alloc, &step->node_allocs) {
        if (alloc->released)
            continue;
        tables_emit(core, (struct effect){ EFFECT_SIGNAL, alloc->node,
                                           .signal = { id_of(step), core->epoch, .message = message } });
        return;
    }
}

void steps_repeat_stops(struct core *core, const struct live_job *job, const char *node)
{
    vector_each (step, &job->record.allocation->steps) {
        if (step->desired_stop != STOP_NONE && alloc_on(job, step, node))
            send_stop(core, step, node);
        else if (step->has_new_limit && alloc_on(job, step, node))
            send_limit(core, step, node);
    }
}

void steps_signal(struct core *core, const struct job_step *step, uint32_t signal)
{
    vector_each (alloc, &step->node_allocs) {
        if (!alloc->released)
            tables_emit(core,
                        (struct effect){ EFFECT_SIGNAL, alloc->node,
                                         .signal = { id_of(step), core->epoch, signal, SIGNAL_STEPS } });
    }
}

void steps_add_usage(const struct usage **total, const struct usage *part,
                     void (*add)(struct usage *, const struct usage *))
{
    if (part->source == USAGE_NONE && !usage_cpu_us(part))
        return;
    const struct usage *earlier = *total;
    struct usage sum = earlier ? *earlier : (struct usage){ 0 };
    add(&sum, part);
    *total = record_clone(&usage_type, &sum);
    free_const(earlier);
}

void steps_keep_series(struct core *core, const struct run_exit *report)
{
    struct arena *arena = &core->changes.arena;
    if (report->series && report->series->points.count <= USAGE_SERIES_MAX_POINTS)
        arena_push(
            arena, &core->changes.series,
            (struct run_series){ report->run, record_copy(arena, &usage_series_type, report->series) });
}

static enum job_state final_state(const struct job_step *step, enum stop_cause cause)
{
    if (step->outcome.usage.oom_kills || step->outcome.usage.gpu_shortage.kind == GPU_SHORTAGE_PASSED_SHARE)
        return JOB_OUT_OF_MEMORY;
    switch (cause) {
    case STOP_NONE:
        break;
    case STOP_NODE_LOST:
        return JOB_NODE_FAIL;
    case STOP_TIME_LIMIT:
        return step->time_limit_s.set ? JOB_TIMEOUT : JOB_CANCELLED;
    case STOP_CANCEL:
    case STOP_REQUEUE:
    case STOP_FINISHED:
        return JOB_CANCELLED;
    }
    if (step->outcome.failure || step->outcome.exit_code)
        return JOB_FAILED;
    return step->outcome.signal ? JOB_CANCELLED : JOB_COMPLETED;
}

/* With -K or -W, srun stops the other tasks after one has failed. The step then shows the failed task's
 * status, rather than the SIGTERM that ended the others. */
static bool adopt_first_failure(struct job_step *step)
{
    const struct failed_task *task = step->outcome.first_failed;
    if (!task || step->stop_cause != STOP_CANCEL || step->cancelled_by.set)
        return false;
    step->outcome.exit_code = task->exit_code;
    step->outcome.signal = task->signal;
    return true;
}

static void finish(struct core *core, struct live_job *job, struct job_step *step)
{
    struct arena *arena = &core->changes.arena;
    /* srun disconnects as its tasks end, and the controller may notice that before the nodes' reports arrive.
     * The stop that followed ended nothing, so it is not recorded. */
    if (step->stop_cause == STOP_NONE && !step->cancelled_by.set)
        step->desired_stop = STOP_NONE;
    bool stopped_for_failure = adopt_first_failure(step);
    step->state = final_state(step, stopped_for_failure ? STOP_NONE : step->stop_cause);
    job->attempt->record->has_succeeded |= step->is_whole_job && step->stop_cause == STOP_NONE &&
                                           !step->outcome.failure && !outcome_status(&step->outcome);
    steps_add_usage(&job->attempt->record->steps_usage, &step->outcome.usage, usage_add_step);
    if (step->id < FIRST_INTERNAL_STEP) {
        allocation_count_step_status(job->attempt->record, &step->outcome);
        arena_push(arena, &core->changes.ended_steps,
                   *(struct job_step *)record_copy(arena, &job_step_type, step));
    }
    tables_emit(core,
                (struct effect){ EFFECT_NOTIFY, .notification = { id_of(step), true, step->stop_cause } });

    struct live_attempt *attempt = job->attempt;
    size_t index = (size_t)(step - attempt->record->steps.items),
           later = attempt->step_storage.count - index - 1;
    struct step_storage *storage = &attempt->step_storage.items[index];
    step_records_drop(core, job, step);
    kept_reports_drop(core, id_of(step), step->node_allocs.items, step->node_allocs.count);
    free_storage(storage);
    memmove(step, step + 1, later * sizeof *step);
    memmove(storage, storage + 1, later * sizeof *storage);
    attempt->record->steps.count = --attempt->step_storage.count;
}

/* The step keeps the highest exit status of its nodes, which is also what srun exits with. It also keeps the
 * first failure to start. */
static void merge_outcome(struct live_attempt *attempt, struct job_step *step, const struct outcome *outcome)
{
    struct outcome merged = step->outcome;
    if (outcome_status(outcome) > outcome_status(&merged)) {
        merged.exit_code = outcome->exit_code;
        merged.signal = outcome->signal;
    }
    merged.failure = text_or(merged.failure, outcome->failure);
    merged.first_failed = failed_task_earlier(merged.first_failed, outcome->first_failed);
    usage_add_node(&merged.usage, &outcome->usage);
    struct task_spread spread = { 0 };
    task_spread_add(&spread, merged.usage.task_spread);
    task_spread_add(&spread, outcome->usage.task_spread);
    bool has_several_tasks = step->node_allocs.count > 1 || step_task_count(step) > 1;
    merged.usage.task_spread = spread.tasks && has_several_tasks ? &spread : NULL;
    struct step_storage *storage = &attempt->step_storage.items[step - attempt->record->steps.items];
    AUTO_FREE struct outcome *earlier = storage->outcome;
    storage->outcome = record_clone(&outcome_type, &merged);
    step->outcome = *storage->outcome;
}

void steps_take_report(struct core *core, struct live_job *job, const char *node,
                       const struct run_exit *report)
{
    struct job_step *step = steps_find(job, report->run.step.value);
    struct node_alloc *alloc = step ? alloc_on(job, step, node) : NULL;
    if (!alloc)
        return;
    alloc->released = true;
    map_put_text(unreleased_allocs(job, step), node, NULL);
    steps_keep_series(core, report);
    if (step->stop_cause == STOP_NONE || report->stop == STOP_NODE_LOST)
        step->stop_cause = report->stop;
    int64_t end_ms = MAX(core->now_ms - MAX(report->ended_ago_ms, 0), step->start_ms);
    step->end_ms = maybe_of(MAX(maybe_or(step->end_ms, end_ms), end_ms));
    merge_outcome(job->attempt, step, &report->outcome);
    bool is_last = !unreleased_allocs(job, step)->count;
    if (!is_last && kept_reports_suit(step->node_allocs.count))
        kept_reports_add(core, node, report);
    else
        step_records_touch(core, job, step);
    if (is_last)
        finish(core, job, step);
    else if (report->stop == STOP_NODE_LOST)
        steps_stop(core, job, step, STOP_NODE_LOST);
}

void steps_leave_node(struct core *core, struct live_job *job, const char *node, enum stop_cause cause)
{
    for (size_t i = job->record.allocation->steps.count; i-- > 0;) {
        struct run_exit report = { id_of(&job->record.allocation->steps.items[i]), .stop = cause };
        steps_take_report(core, job, node, &report);
    }
}

/* A step runs as the job's owner, so only the owner and root may make one. Being an operator is not
 * enough. */
static struct live_job *find_own_running(struct core *core, const struct caller *caller, uint64_t id,
                                         struct error *err)
{
    struct live_job *job = tables_find_job(core, id);
    if (!job && id && id < core->next_id)
        error_fill(err, ERR_JOB_ENDED, "job %" PRIu64 " has ended; `sacct -j %" PRIu64 "` shows how", id, id);
    else if (!job)
        error_fill(err, ERR_NO_JOB, "there is no job %" PRIu64 "; `squeue` lists them", id);
    else if (caller->uid && caller->uid != job->record.spec->uid)
        error_fill(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; use one of your own", id);
    else if (!job->attempt)
        error_fill(err, ERR_JOB_PENDING, "job %" PRIu64 " has not started; `rota why %" PRIu64 "` says why",
                   id, id);
    else if (job->record.state == JOB_COMPLETING)
        error_fill(err, ERR_JOB_ENDED, "job %" PRIu64 " is ending", id);
    else
        return job;
    return NULL;
}

static struct step_offer offer_of(const struct live_job *job, const struct job_step *step,
                                  struct arena *arena)
{
    struct step_offer offer = { specs_export_job(job, arena), *step,
                                job->array ? job->array->shape : (struct array_bounds){ 0 } };
    struct allocation *allocation = arena_copy(arena, job->record.allocation, sizeof *allocation);
    allocation->steps = (step_vector){ 0 };
    offer.job.allocation = allocation;
    return offer;
}

static bool check_limits(const struct live_job *job, const struct step_request *request, struct error *err)
{
    const struct allocation *allocation = job->record.allocation;
    if (strlen(text_or(request->name, "")) > LIMIT_NAME_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the step's name is over %d bytes; shorten it",
                         LIMIT_NAME_BYTES);
    if (request->distribution > DISTRIBUTION_ARBITRARY || maybe_or(request->time_limit_s, 0) < 0)
        return error_set(err, ERR_INVALID, "the step's distribution or time limit is out of range");
    if (MAX(allocation->steps_made, allocation->internal_steps_made) == FIRST_INTERNAL_STEP - 1)
        return error_set(err, ERR_TOO_MANY_JOBS, "the job has used up its step numbers; submit another");
    if (job->record.state == JOB_SUSPENDED)
        return error_set(err, ERR_BUSY, "the job is suspended; `scontrol resume` continues it");
    return allocation->steps.count < LIMIT_LIVE_STEPS ||
           error_set(err, ERR_BUSY, "the job runs its limit of %d steps; wait for some to end",
                     LIMIT_LIVE_STEPS);
}

/* Returns the step that an earlier copy of this request made, if the reply to that copy was lost. */
static const struct job_step *find_requested(const struct live_job *job, uint64_t retry_key)
{
    vector_each (step, &job->attempt->record->steps) {
        if (retry_key && step->retry_key == retry_key && step->desired_stop == STOP_NONE)
            return step;
    }
    return NULL;
}

/* A job that srun made for itself has one step at a time. An earlier step whose reply was lost would hold the
 * job's resources until the controller gave up waiting for its srun, so that step is stopped. */
static void stop_lost_steps(struct core *core, struct live_job *job)
{
    vector_each (step, &job->attempt->record->steps) {
        if (step->is_whole_job)
            steps_stop(core, job, step, STOP_CANCEL);
    }
}

bool core_make_step(struct core *core, int64_t now_ms, const struct caller *caller,
                    const struct step_request *request, struct arena *arena, struct step_offer *offer,
                    struct error *err)
{
    if (!text_limits_check_step(request, err))
        return false;
    tables_begin_event(core, now_ms);
    struct live_job *job = find_own_running(core, caller, request->job, err);
    struct job_step step = { .job = request->job,
                             .name = request->name,
                             .state = JOB_RUNNING,
                             .cpus_per_task = request->resources.cpus_per_task,
                             .distribution = request->distribution,
                             .plane_size = request->plane_size,
                             .time_limit_s = request->time_limit_s,
                             .start_ms = now_ms,
                             .retry_key = request->retry_key,
                             .has_waited = request->has_waited };
    const struct job_step *earlier = job ? find_requested(job, request->retry_key) : NULL;
    if (earlier)
        return core_find_step_offer(
            core, caller, &(struct run_id){ earlier->job, .step = maybe_of(earlier->id) }, arena, offer, err);
    if (job && request->is_whole_job)
        stop_lost_steps(core, job);
    if (!job || !check_limits(job, request, err) ||
        !step_layout_make(job->record.allocation, request, arena, &step, err) ||
        !job_trust_check_step(core, caller, &step, err))
        return false;
    struct allocation *allocation = job->attempt->record;
    step.attempt = job->record.attempt;
    step.uid = job->record.spec->uid;
    step.is_whole_job = request->is_whole_job && job->record.spec->kind == JOB_ATTENDED;
    step.submit_line = text_limits_cut(arena, request->submit_line, LIMIT_STEP_LINE_BYTES);
    /* A job that was accepted can always run its first step. Internal steps leave no record. */
    if (allocation->steps_made && !request->internal &&
        !store_limit_check(core, step.uid, record_size(&job_step_type, &step), err))
        return false;
    step.id = request->internal ? FIRST_INTERNAL_STEP + allocation->internal_steps_made++
                                : het_jobs_number_step(core, job, request->joins);
    step.joins = request->joins;
    steps_attach(job->attempt, &step);
    step_records_add(core, job);
    *offer = offer_of(job, &step, arena);
    return true;
}

bool core_find_step_offer(struct core *core, const struct caller *caller, const struct run_id *id,
                          struct arena *arena, struct step_offer *offer, struct error *err)
{
    const struct live_job *job = find_own_running(core, caller, id->job, err);
    const struct job_step *step = job ? steps_require(job, maybe_or(id->step, 0), err) : NULL;
    if (!step || !job_trust_check_step(core, caller, step, err))
        return false;
    *offer = offer_of(job, step, arena);
    return true;
}

struct job_step *steps_require(const struct live_job *job, int64_t id, struct error *err)
{
    struct job_step *step = steps_find(job, id);
    if (!step)
        error_fill(err, job->attempt && id < job->record.allocation->steps_made ? ERR_JOB_ENDED : ERR_NO_JOB,
                   "job %" PRIu64 " has no running step %" PRId64 "; `squeue -s` lists them", job->record.id,
                   id);
    return step;
}
