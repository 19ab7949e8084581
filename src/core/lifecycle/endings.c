#include "core/lifecycle/endings.h"

#include "core/lifecycle/array_records.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/kept_ends.h"
#include "core/lifecycle/kept_reports.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/pools/lifetimes.h"
#include "core/lifecycle/preemption.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/retries.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

#include <string.h>

static const struct job *record_attempt(struct core *core, struct live_job *job, enum job_state state,
                                        enum job_reason reason)
{
    job->record.waited = job_wait_times(&job->record, core->now_ms);
    job->record.state = state;
    job->record.reason = reason;
    job->record.end_ms = maybe_of(maybe_or(job->record.end_ms, core->now_ms));
    if (job->attempt) {
        const struct allocation *allocation = job->record.allocation;
        charges_settle(core, job);
        kept_reports_drop(core, (struct run_id){ job->record.id, job->record.attempt },
                          allocation->node_allocs.items, allocation->node_allocs.count);
    }
    const struct job *snapshot = specs_snapshot_job(core, job);
    arena_push(&core->changes.arena, &core->changes.ended, *snapshot);
    tables_touch_job(core, job);
    return snapshot;
}

static void emit_ended(struct core *core, uint64_t id, uint32_t status)
{
    tables_emit(core, (struct effect){ EFFECT_ENDED, .ended = { id, status } });
}

static void count_in_array(struct core *core, const struct live_job *job)
{
    struct live_array *array = job->array;
    AUTO_RANGES struct ranges tasks = tables_tasks_of(job);
    ranges_add_all(job->record.state == JOB_COMPLETED ? &array->succeeded : &array->failed, &tasks);
    array->worst_status = MAX(array->worst_status, job_wait_status(&job->record));
    if (job->record.state != JOB_COMPLETED && job->record.state != JOB_CANCELLED)
        arrays_count_fail(core, array, job->record.spec->max_fails);
    array_records_note_end(core, array, &tasks, job->record.state == JOB_COMPLETED);
}

static void follow_member_end(struct core *core, struct live_array *array)
{
    dependencies_announce_array(core, array);
    if (array->members.first) {
        arrays_unpark(core, array);
        return;
    }
    struct array record = array_records_save_ended(core, array);
    live_commands_note_ended_array(core, &record);
    if (dependencies_are_waking(core, array->id))
        kept_ends_add_array(core, &record);
    emit_ended(core, array->id, array->worst_status);
    arrays_remove(core, array);
}

static void finish_alone(struct core *core, struct live_job *job, enum job_state state,
                         enum job_reason reason)
{
    struct live_array *array = job->array;
    const struct job *ended = record_attempt(core, job, state, reason);
    live_commands_note_ended_job(core, ended);
    if (array)
        count_in_array(core, job);
    mail_note_ending(core, job, array && array->members.first == array->members.last);
    dependencies_announce(core, job);
    if (ended->id != ended->array_id && dependencies_are_waking(core, ended->id))
        kept_ends_add_job(core, ended);
    if (!job->attempt)
        messages_notify(core, job, true);
    if (job->record.id != job->record.array_id)
        emit_ended(core, job->record.id, job_wait_status(&job->record));
    jobs_remove(core, job);
    if (array)
        follow_member_end(core, array);
}

/* A later part that has started ends alone. Otherwise every part that holds no node ends in the same way. */
void endings_finish(struct core *core, struct live_job *job, enum job_state state, enum job_reason reason)
{
    struct het_ids ids =
        job->record.het_offset && job->attempt ? (struct het_ids){ 0 } : het_jobs_ids(&job->record);
    struct live_job *part;
    for (uint64_t id = 0; (part = het_jobs_next(core, ids, id));) {
        id = part->record.id;
        if (part == job || (part->attempt && part->attempt->unreleased))
            continue;
        het_jobs_share_ending(part, &job->record);
        finish_alone(core, part, state, reason);
    }
    finish_alone(core, job, state, reason);
}

static void begin_next_attempt(struct core *core, struct live_job *job, enum hold hold)
{
    struct job *record = &job->record;
    record->attempt++;
    record->state = JOB_PENDING;
    record->reason = REASON_NONE;
    record->hold = hold;
    record->mail_sent = 0;
    record->retry_refusal = NULL;
    record->waited = (struct wait_times){ 0 };
    record->submit_ms = core->now_ms;
    record->eligible_ms = record->end_ms = record->cancelled_by = (struct maybe){ 0 };
    queueing_refit(core, job);
    tables_touch_job(core, job);
    tables_review_soon(core, job);
}

static void requeue_alone(struct core *core, struct live_job *job, enum job_state state,
                          enum job_reason reason, enum hold hold)
{
    if (job->record.hold_cause && !hold)
        hold = HOLD_USER;
    record_attempt(core, job, state, reason);
    mail_note(core, job, MAIL_REQUEUE);
    attempts_detach(core, job);
    struct maybe queued_since_ms = job->record.eligible_ms;
    begin_next_attempt(core, job, hold);
    /* The job is not to blame for the node, so it keeps its place in the queue. */
    if (state == JOB_NODE_FAIL)
        job->record.eligible_ms = queued_since_ms;
    if (job->array)
        arrays_unpark(core, job->array);
}

/* Records the attempt and makes the job pending again. Returns false if the job must not run again, in which
 * case the job has been finished and freed. */
static bool requeue(struct core *core, struct live_job *job, enum job_state state, enum job_reason reason,
                    enum hold hold)
{
    if (job->record.cancelled_by.set) {
        endings_finish(core, job, JOB_CANCELLED, REASON_NONE);
        return false;
    }
    if (job->record.allocation->left_running && job->record.hold_cause != HOLD_CAUSE_RESTORE) {
        endings_finish(core, job, JOB_NODE_FAIL, REASON_NODE_DOWN);
        return false;
    }
    if (job->record.is_adopted || !het_jobs_may_requeue(core, job)) {
        enum job_state instead = reason == REASON_NONE ? JOB_CANCELLED : JOB_FAILED;
        endings_finish(core, job, state == JOB_REQUEUED ? instead : state, reason);
        return false;
    }
    het_jobs_each (part, core, &job->record) {
        if (!job->record.het_offset && part != job && part->attempt)
            requeue_alone(core, part, state, reason, part->record.hold);
    }
    requeue_alone(core, job, state, reason, hold);
    return true;
}

static void finish_or_retry(struct core *core, struct live_job *job, enum shortage shortage,
                            enum job_state state, enum job_reason reason)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec raised = *specs_whole(job, &arena);
    if (!retries_raise(core, job, shortage, &arena, &raised, &job->record.retry_refusal)) {
        endings_finish(core, job, state, reason);
        return;
    }
    if (!requeue(core, job, state, reason, job->record.hold))
        return;
    job->record.retries_used++;
    jobs_set_spec(core, job, &raised);
    queueing_refit(core, job);
}

/* A job with --resume that has ended after its warning has only saved its work, whatever its exit status.
 * With no resume left it is therefore out of time, so that no dependant takes it for finished. */
static void resume_or_time_out(struct core *core, struct live_job *job, enum job_state state)
{
    if (job->record.resumes_used >= job->record.spec->resumes || job->record.spec->kind != JOB_BATCH ||
        job->record.is_adopted)
        finish_or_retry(core, job, SHORT_OF_TIME, JOB_TIMEOUT, REASON_TIME_LIMIT);
    else if (requeue(core, job, state, REASON_TIME_LIMIT, job->record.hold))
        job->record.resumes_used++;
}

/* A node refuses a job whose owner has lost the group for the job's partition. The script has not run, so the
 * job goes back to wait in its other partitions. Returns false if the attempt did not end that way, or there
 * is no other partition. */
static bool conclude_as_shut_out(struct core *core, struct live_job *job)
{
    const struct allocation *allocation = job->record.allocation;
    if (!strstr(text_or(allocation->outcome->failure, ""), LOST_GROUP_FAILURE) ||
        job->record.spec->kind != JOB_BATCH)
        return false;
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec spec = *specs_whole(job, &arena);
    string_vector named = text_split(&arena, spec.partition, ","), others = { 0 };
    vector_each (name, &named) {
        if (!text_equal(*name, allocation->partition))
            arena_push(&arena, &others, *name);
    }
    if (!others.count || others.count == named.count)
        return false;
    spec.partition = text_join(&arena, &others, ",");
    if (requeue(core, job, JOB_REQUEUED, REASON_LAUNCH_FAILURE, job->record.hold)) {
        jobs_set_spec(core, job, &spec);
        queueing_refit(core, job);
    }
    return true;
}

/* Grid Engine runs a job again after exit status 99, and keeps a job in the error state after status 100 or a
 * failed start. Returns false if none of those rules applies. */
static bool conclude_as_grid_engine(struct core *core, struct live_job *job)
{
    enum {
        STATUS_AGAIN = 99,
        STATUS_ERROR = 100,
        MAX_PAUSE_S = 15,
    };
    const struct outcome *outcome = job->record.allocation->outcome;
    if (qsub_dialect(job->record.spec->qsub) != DIALECT_GRID_ENGINE || job->record.spec->kind != JOB_BATCH)
        return false;
    if (outcome->failure || outcome->exit_code == STATUS_ERROR) {
        requeue(core, job, JOB_REQUEUED, outcome->failure ? REASON_LAUNCH_FAILURE : REASON_NON_ZERO_EXIT,
                HOLD_AFTER_EXIT);
        return true;
    }
    if (outcome->exit_code != STATUS_AGAIN)
        return false;
    /* Scripts use status 99 to poll. Without a pause, such a job would restart hundreds of times a second. */
    uint32_t pause_s = MIN(job->record.attempt - 1, MAX_PAUSE_S);
    if (requeue(core, job, JOB_REQUEUED, REASON_NON_ZERO_EXIT, job->record.hold) && pause_s) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_spec spec = *specs_whole(job, &arena);
        spec.begin_ms = maybe_of(core->now_ms + INT64_C(1000) * pause_s);
        jobs_set_spec(core, job, &spec);
    }
    return true;
}

static void conclude_by_outcome(struct core *core, struct live_job *job)
{
    const struct outcome *outcome = job->record.allocation->outcome;
    bool may_requeue = job->record.requeueable && !outcome->failure && !outcome->signal;
    if (job->record.spec->resumes && outcome->warning == WARNING_DELIVERED)
        resume_or_time_out(core, job, JOB_REQUEUED);
    else if (may_requeue && u32s_contain(&core->config->requeue_hold_exit_codes, outcome->exit_code))
        requeue(core, job, JOB_REQUEUED, REASON_NON_ZERO_EXIT, HOLD_AFTER_EXIT);
    else if (may_requeue && u32s_contain(&core->config->requeue_exit_codes, outcome->exit_code))
        requeue(core, job, JOB_REQUEUED, REASON_NON_ZERO_EXIT, job->record.hold);
    else if (outcome->failure)
        endings_finish(core, job, JOB_FAILED, REASON_LAUNCH_FAILURE);
    else if (outcome_status(outcome) && job_usage(&job->record).gpu_shortage.kind == GPU_SHORTAGE_REPORTED)
        finish_or_retry(core, job, SHORT_OF_GPU_MEMORY, JOB_FAILED,
                        outcome->signal ? REASON_SIGNAL : REASON_NON_ZERO_EXIT);
    else if (outcome->signal)
        endings_finish(core, job, JOB_FAILED, REASON_SIGNAL);
    else if (outcome->exit_code)
        endings_finish(core, job, JOB_FAILED, REASON_NON_ZERO_EXIT);
    else
        endings_finish(core, job, JOB_COMPLETED, REASON_NONE);
}

static bool conclude_as_preempted(struct core *core, struct live_job *job)
{
    enum preempt_mode mode = preemption_ending(&job->record);
    if (mode == PREEMPT_REQUEUE)
        requeue(core, job, JOB_PREEMPTED, REASON_PREEMPTED, job->record.hold);
    else if (mode == PREEMPT_CANCEL)
        endings_finish(core, job, JOB_PREEMPTED, REASON_PREEMPTED);
    return mode != PREEMPT_OFF;
}

/* The job had no time limit, so the end of its pool's node served as one. */
static void conclude_as_outliving(struct core *core, struct live_job *job)
{
    struct job *record = &job->record;
    if (record->resumes_used < record->spec->resumes) {
        resume_or_time_out(core, job, JOB_REQUEUED);
        return;
    }
    record->time_limit_s = (record->allocation->nodes_end_ms.value - record->allocation->start_ms) / 1000;
    endings_finish(core, job, JOB_TIMEOUT, REASON_TIME_LIMIT);
}

static void conclude_without_node(struct core *core, struct live_job *job)
{
    struct job *record = &job->record;
    if (record->hold_cause == HOLD_CAUSE_RESTORE && record->spec->kind == JOB_BATCH && !record->is_adopted) {
        /* Nobody knows how the attempt ended, so the owner pays only for the time up to the backup. */
        if (!record->end_ms.set)
            record->end_ms = maybe_of(MAX(core->restore_point.backup_ms, record->allocation->start_ms));
        requeue(core, job, JOB_REQUEUED, REASON_HELD_RESTORE, record->hold);
    } else if (lifetimes_note_loss(core, record)) {
        conclude_as_outliving(core, job);
    } else if (record->requeueable) {
        if (!record->hold_cause && record->nodes_lost > core->config->max_node_losses)
            record->hold_cause = HOLD_CAUSE_NODES_LOST;
        requeue(core, job, JOB_NODE_FAIL, REASON_NODE_DOWN, record->hold);
    } else {
        endings_finish(core, job, JOB_NODE_FAIL, REASON_NODE_DOWN);
    }
}

static void conclude(struct core *core, struct live_job *job)
{
    /* srun made this job for one step, and that step succeeded. The job is therefore COMPLETED, although
     * srun's disconnection cancelled it. If a crash hid the disconnection, the job may instead have reached
     * its time limit while the controller waited for srun to return. */
    const struct allocation *allocation = job->record.allocation;
    if (allocation->has_succeeded &&
        (allocation->stop_cause == STOP_CANCEL || allocation->stop_cause == STOP_TIME_LIMIT)) {
        job->attempt->record->stop_cause = STOP_NONE;
        job->record.cancelled_by = (struct maybe){ 0 };
    }
    if (conclude_as_preempted(core, job))
        return;
    /* An OOM kill outranks the script's own ending. A script often outlives a killed child, and then exits
     * with 0 or hangs until its time limit. */
    enum stop_cause cause = job->record.allocation->stop_cause;
    bool ended_by_itself = cause == STOP_NONE || cause == STOP_FINISHED;
    if (ended_by_itself && (conclude_as_shut_out(core, job) || conclude_as_grid_engine(core, job)))
        return;
    struct usage usage = job_usage(&job->record);
    het_jobs_each (part, core, &job->record)
        usage.oom_kills |= !job->record.het_offset && job_usage(&part->record).oom_kills;
    if ((ended_by_itself || cause == STOP_TIME_LIMIT) &&
        (usage.oom_kills || usage.gpu_shortage.kind == GPU_SHORTAGE_PASSED_SHARE)) {
        finish_or_retry(core, job, usage.oom_kills ? SHORT_OF_MEMORY : SHORT_OF_GPU_MEMORY, JOB_OUT_OF_MEMORY,
                        REASON_OUT_OF_MEMORY);
        return;
    }
    switch (cause) {
    case STOP_NONE:
    case STOP_FINISHED:
        conclude_by_outcome(core, job);
        break;
    case STOP_CANCEL:
        endings_finish(core, job, JOB_CANCELLED, REASON_NONE);
        break;
    case STOP_TIME_LIMIT:
        resume_or_time_out(core, job, JOB_TIMEOUT);
        break;
    case STOP_REQUEUE:
        requeue(core, job, JOB_REQUEUED, REASON_NONE, job->record.hold);
        break;
    case STOP_NODE_LOST:
        conclude_without_node(core, job);
        break;
    }
}

void endings_conclude(struct core *core, struct live_job *job)
{
    if (!job->record.het_size) {
        conclude(core, job);
        return;
    }
    struct live_job *first = het_jobs_first(core, job);
    bool has_first = !first->record.het_offset;
    if (het_jobs_ends_alone(core, job))
        conclude(core, job);
    if (has_first && het_jobs_prepare_conclusion(core, first))
        conclude(core, first);
}

void endings_revive(struct core *core, const struct job *ended, const struct ended_jobs *ended_jobs,
                    enum hold hold)
{
    const struct array *record = ended->array_id ? map_get_id(&ended_jobs->arrays, ended->array_id) : NULL;
    if (record && !tables_find_array(core, ended->array_id))
        arrays_add(core, record)->mail_sent = 0;
    struct live_job *job = jobs_add(core, ended);
    job->record.hold_cause = HOLD_CAUSE_NONE;
    job->record.nodes_lost = job->record.nodes_outlived = job->record.resumes_used = 0;
    if (job->array) {
        AUTO_RANGES struct ranges tasks = tables_tasks_of(job);
        AUTO_RANGES struct ranges succeeded = ranges_extract(&job->array->succeeded, &tasks);
        AUTO_RANGES struct ranges failed = ranges_extract(&job->array->failed, &tasks);
        if (ranges_empty(&job->array->failed))
            job->array->worst_status = 0;
        tables_touch_array(core, job->array);
    }
    begin_next_attempt(core, job, hold);
}
