/* attended.c: ending the jobs and steps that last only as long as the salloc or srun that asked for them.
 * core/core.h declares these functions. */
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"

bool core_end_attended_job(struct core *core, int64_t now_ms, const struct caller *caller, uint64_t id,
                           const struct outcome *outcome, struct error *err)
{
    tables_begin_event(core, now_ms);
    struct live_job *job = tables_find_job(core, id);
    if (!job)
        return true;
    if (!caller_may_act_for(caller, job->record.spec->uid))
        return error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; ask them or an operator",
                         id);
    if (job->record.spec->kind == JOB_BATCH)
        return error_set(err, ERR_INVALID, "job %" PRIu64 " ends with its script; `scancel` ends it sooner",
                         id);
    if (job->record.het_offset)
        return error_set(err, ERR_INVALID,
                         "job %" PRIu64 " ends with job %" PRIu64 "; `scancel` ends it sooner", id,
                         job_het_id(&job->record));
    if (!job->attempt) {
        job->record.cancelled_by = maybe_of(caller->uid);
        endings_finish(core, job, JOB_CANCELLED, REASON_NONE);
    } else if (!job->record.allocation->outcome) {
        job->attempt->record->outcome = record_clone(&outcome_type, outcome);
        job->record.end_ms = maybe_of(now_ms);
        attempts_stop(core, job, STOP_NONE);
    }
    pending_settle(core);
    return true;
}

bool core_cancel_detached(struct core *core, int64_t now_ms, const struct run_id *id)
{
    tables_begin_event(core, now_ms);
    struct live_job *job = tables_find_job(core, id->job);
    struct job_step *step = job && id->step.set ? steps_find(job, id->step.value) : NULL;
    if (!job || job->record.state == JOB_COMPLETING)
        return true;
    if (step && step->attempt == id->attempt) {
        if (job->record.state == JOB_SUSPENDED)
            return false;
        steps_stop(core, job, step, STOP_CANCEL);
    } else if (!id->step.set && job->record.spec->kind == JOB_ATTENDED) {
        job->record.cancelled_by = maybe_of(job->record.spec->uid);
        if (job->attempt)
            attempts_stop(core, job, STOP_CANCEL);
        else
            endings_finish(core, job, JOB_CANCELLED, REASON_NONE);
    }
    pending_settle(core);
    return true;
}

run_id_vector core_list_attended(const struct core *core, struct arena *arena)
{
    run_id_vector ids = { 0 };
    vector_each (slot, &core->slots) {
        const struct job *job = slot->job ? &slot->job->record : NULL;
        if (job && job->spec->kind == JOB_ATTENDED)
            arena_push(arena, &ids, (struct run_id){ job->id, job->attempt });
        for (size_t i = 0; job && job->allocation && i < job->allocation->steps.count; i++)
            arena_push(
                arena, &ids,
                (struct run_id){ job->id, job->attempt, maybe_of(job->allocation->steps.items[i].id) });
    }
    return ids;
}
