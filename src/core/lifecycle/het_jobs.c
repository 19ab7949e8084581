#include "core/lifecycle/het_jobs.h"

#include "core/het_jobs.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"
#include "core/policy/priority.h"
#include "model/het_variables.h"

struct het_ids het_jobs_ids(const struct job *job)
{
    return (struct het_ids){ job_het_id(job), job->het_size, job->spec->uid };
}

/* An adopted job's description comes from a node, so a job with one of the ids need not be a part. */
struct live_job *het_jobs_next(const struct core *core, struct het_ids ids, uint64_t after)
{
    for (uint64_t id = MAX(after + 1, ids.first); id < ids.first + ids.count; id++) {
        struct live_job *part = tables_find_job(core, id);
        if (part && job_het_id(&part->record) == ids.first && part->record.het_size == ids.count &&
            part->record.spec->uid == ids.uid)
            return part;
    }
    return NULL;
}

struct live_job *het_jobs_first(const struct core *core, const struct live_job *job)
{
    struct live_job *first =
        job->record.het_offset ? het_jobs_next(core, het_jobs_ids(&job->record), 0) : NULL;
    return first && !first->record.het_offset ? first : (struct live_job *)job;
}

bool het_jobs_lacks_part(const struct core *core, const struct live_job *job)
{
    uint32_t count = 0;
    het_jobs_each (part, core, &job->record)
        count++;
    return count < job->record.het_size;
}

void het_jobs_add_named(const struct core *core, const struct job_ref *ref,
                        const struct ended_jobs *ended_jobs, u64_vector *ids)
{
    const struct live_job *live = tables_find_job(core, ref->id);
    const struct job *job = live ? &live->record : ended_jobs ? map_get_id(&ended_jobs->jobs, ref->id) : NULL;
    if (job && !job_ref_names(ref, job))
        return;
    vector_push(ids, ref->id);
    for (uint32_t i = 1; job && !job->het_offset && !ref->het_offset.set && i < job->het_size; i++) {
        const struct live_job *part = tables_find_job(core, ref->id + i);
        if (!part || job_ref_names(ref, &part->record))
            vector_push(ids, ref->id + i);
    }
}

bool het_jobs_may_revive(const struct core *core, const struct job_ref *ref, const struct job *ended,
                         struct error *err)
{
    const struct live_job *first = tables_find_job(core, job_het_id(ended));
    if (!ended->het_size)
        return !ref->het_offset.set;
    return (!ref->het_offset.set && ref->id == job_het_id(ended) && !(first && first->attempt)) ||
           error_set(err, ERR_DISABLED,
                     "a part of job %" PRIu64 " has ended; requeue the whole job once all of it has",
                     job_het_id(ended));
}

bool het_jobs_check_command(const struct core *core, const struct live_job *job, const struct job_ref *ref,
                            enum job_verb verb, struct error *err)
{
    uint64_t first = job_het_id(&job->record);
    if (!first)
        return true;
    bool names_part = ref && (ref->het_offset.set || ref->id != first);
    if (names_part && verb == VERB_CANCEL && !job->attempt)
        return error_set(
            err, ERR_DISABLED,
            "the parts of a heterogeneous job only start together, so cancel all of job %" PRIu64, first);
    if (names_part && (verb == VERB_SUSPEND || verb == VERB_RESUME))
        return error_set(err, ERR_DISABLED,
                         "the parts of a heterogeneous job only run together, so name all of job %" PRIu64,
                         first);
    if ((verb == VERB_REQUEUE || verb == VERB_REQUEUE_HOLD) && job->attempt && job->record.requeueable &&
        !het_jobs_may_requeue(core, job))
        return error_set(
            err, ERR_DISABLED,
            "a part of job %" PRIu64
            " has ended or may not be requeued; cancel the job, and then requeue it or submit it again",
            first);
    return true;
}

job_vector core_list_parts(struct core *core, const struct job *job, struct arena *arena)
{
    job_vector parts = { 0 };
    het_jobs_each (part, core, job)
        arena_push(arena, &parts, specs_export_job(part, arena));
    return parts;
}

void het_jobs_follow_review(struct core *core, const struct live_job *job)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct live_job *first = het_jobs_first(core, job);
    struct queue_entry entry = { .priority = priority_of(first->record.spec),
                                 .task_count = 1,
                                 .family = first->record.id };
    queue_vector queues = { 0 };
    uint32_t attempt = 0;
    planner_withdraw(&first->entry);
    het_jobs_each (part, core, &job->record) {
        if (part->attempt || part->unreviewed || part->record.reason != REASON_NONE)
            return;
        entry.since_ms = MAX(entry.since_ms, part->record.eligible_ms.value);
        attempt = MAX(attempt, part->record.attempt);
        arena_push(&scratch, &queues, part->spec->queue);
    }
    /* After a restore, only some of the parts may have heard of an attempt. */
    het_jobs_each (part, core, &job->record) {
        if (part->record.attempt < attempt)
            tables_touch_job(core, part);
        part->record.attempt = attempt;
    }
    struct queue *queue = planner_acquire_het_queue(core->planner, &queues);
    first->entry = entry;
    planner_enqueue(queue, &first->entry);
    planner_release_queue(core->planner, queue);
}

const struct live_job *het_jobs_blocker(const struct core *core, const struct live_job *job)
{
    if (het_jobs_first(core, job)->entry.queue)
        return NULL;
    het_jobs_each (part, core, &job->record) {
        if (!part->attempt && part->record.reason != REASON_NONE)
            return part;
    }
    return NULL;
}

string_vector het_jobs_variables(const struct core *core, const struct live_job *job, struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct variables variables = { arena };
    het_jobs_each (part, core, &job->record) {
        struct job whole = specs_export_job(part, &scratch);
        if (part->attempt)
            het_variables_add(&variables, &whole);
    }
    return variables.entries;
}

uint32_t het_jobs_number_step(struct core *core, struct live_job *job, struct maybe joins)
{
    struct live_job *first = het_jobs_first(core, job);
    struct allocation *own = job->attempt->record, *counter = first->attempt ? first->attempt->record : own;
    bool shares_id = job->record.het_size && joins.set && (uint64_t)joins.value < counter->steps_made &&
                     !job_find_step(&job->record, joins.value);
    uint32_t id = shares_id ? (uint32_t)joins.value : MAX(counter->steps_made, own->steps_made);
    counter->steps_made = MAX(counter->steps_made, id + 1);
    own->steps_made = MAX(own->steps_made, id + 1);
    tables_touch_job(core, first);
    return id;
}

/* Parts with the same time limit reach it within moments of each other, and that is the end of the whole job.
 */
bool het_jobs_ends_alone(const struct core *core, const struct live_job *job)
{
    const struct live_job *first = het_jobs_first(core, job);
    enum stop_cause cause = job->record.allocation->stop_cause;
    return job->record.het_offset &&
           (first == job || !first->attempt || (cause == STOP_CANCEL && job->record.cancelled_by.set) ||
            (cause == STOP_TIME_LIMIT && job->record.time_limit_s < first->record.time_limit_s));
}

bool het_jobs_prepare_conclusion(struct core *core, struct live_job *job)
{
    if (job->record.het_offset || !job->attempt)
        return false;
    het_jobs_each (part, core, &job->record) {
        if (part->attempt && part->attempt->unreleased)
            return false;
    }
    struct allocation *allocation = job->attempt->record;
    het_jobs_each (part, core, &job->record) {
        if (part == job || !part->attempt)
            continue;
        allocation->left_running |= part->record.allocation->left_running;
        allocation->nodes_end_ms = maybe_min(allocation->nodes_end_ms, part->record.allocation->nodes_end_ms);
        job->record.nodes_lost += part->record.nodes_lost;
        part->record.nodes_lost = 0;
    }
    return true;
}

bool het_jobs_may_requeue(const struct core *core, const struct live_job *job)
{
    bool first_may = het_jobs_first(core, job)->record.requeueable;
    het_jobs_each (part, core, &job->record) {
        if (part->record.cancelled_by.set || part->record.is_adopted ||
            (first_may && !part->record.requeueable))
            return false;
    }
    return !het_jobs_lacks_part(core, job);
}

void het_jobs_share_ending(struct live_job *part, const struct job *ended)
{
    part->record.cancelled_by = ended->cancelled_by;
    if (!part->attempt || !ended->allocation || !ended->allocation->outcome)
        return;
    const struct outcome *earlier = part->record.allocation->outcome;
    struct outcome outcome = earlier ? *earlier : (struct outcome){ 0 };
    outcome.exit_code = ended->allocation->outcome->exit_code;
    outcome.signal = ended->allocation->outcome->signal;
    part->attempt->record->outcome = record_clone(&outcome_type, &outcome);
    free_const(earlier);
}
