/* submit.c: checks a submission and adds it as a pending job, or as the parts of a heterogeneous job.
 * core/core.h and core/het_jobs.h declare these functions. */
#include "core/het_jobs.h"
#include "core/lifecycle/access.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/jobs.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/resizing.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/targets.h"
#include "model/hook_edits.h"
#include "model/limits.h"

static bool check_array(const struct core *core, const char *text, struct ranges *indices, struct error *err)
{
    if (!text)
        return true;
    if (!ranges_parse(indices, text, err)) {
        err->code = ERR_ARRAY;
        return false;
    }
    return ranges_last(indices) < core->config->max_array_size ||
           error_set(err, ERR_ARRAY, "the index %u is not below MaxArraySize, which is %u; use lower indices",
                     ranges_last(indices), core->config->max_array_size);
}

static const struct allocation *estimate_placement(struct core *core, const struct job_spec *spec,
                                                   struct queue *queue, struct arena *arena)
{
    /* As in Slurm, the estimate assumes that running jobs with no time limit will last a year. */
    const int64_t year_ms = INT64_C(365) * 24 * 3600 * 1000;
    struct allocation trial = { .partition = spec->partition, .start_ms = core->now_ms };
    struct proposal proposal = { 0 };
    struct maybe start_ms;
    if (planner_try(core->planner, queue, core->now_ms, arena, &proposal, &start_ms)) {
        trial.partition = proposal.demand->partition_name;
        trial.start_ms = maybe_or(start_ms, core->now_ms + year_ms);
        for (const struct proposal *part = &proposal; part; part = part->next_part) {
            vector_each (placed, &part->placement)
                arena_push(arena, &trial.node_allocs, placement_alloc(arena, part->demand, placed));
        }
    }
    trial.start_ms = MAX(trial.start_ms, maybe_or(spec->begin_ms, 0));
    return record_copy(arena, &allocation_type, &trial);
}

/* `record` has the job's id and spec, and its place in an array or a heterogeneous job. */
static void admit(struct core *core, const struct submission *submission, struct job record,
                  const struct ended_jobs *ended_jobs)
{
    record.attempt = 1;
    record.hold = submission->hold ? HOLD_USER : HOLD_NONE;
    record.submit_ms = core->now_ms;
    if (record.tasks) {
        record.array_id = record.id;
        struct array array = { .id = record.id, .indices = record.tasks, .throttle = submission->throttle };
        tables_touch_array(core, arrays_add(core, &array));
    }
    struct live_job *job = jobs_add(core, &record);
    access_note_admitted(core, job);
    queueing_refit(core, job);
    tables_touch_job(core, job);
    tables_review_soon(core, job);
    dependencies_set(core, job, &submission->dependency, ended_jobs);
}

/* Sets the parts of a spec that the submitter may not choose. The one exception is that root may grant
 * groups. */
static void set_origin(const struct core *core, const struct caller *caller, struct job_spec *spec)
{
    const struct live_job *growing = spec->grows ? tables_find_job(core, spec->grows) : NULL;
    spec->from_untrusted_host = growing && growing->record.spec->from_untrusted_host;
    spec->required_groups = (u32_vector){ 0 };
    spec->needs_operator = false;
    if (caller->uid != 0)
        spec->unlisted_groups = caller->unlisted_groups;
}

/* Completes and checks the spec of a job of this many tasks, and adds the new warnings to the admission. */
static bool check(struct core *core, const struct caller *caller, const struct submission *submission,
                  uint64_t tasks, const struct ended_jobs *ended_jobs, struct job_spec *spec,
                  struct queue **queue, struct arena *arena, struct admission *admission, struct error *err)
{
    if ((spec->nice < 0 || spec->priority.set) &&
        !caller_check_operator(caller, "raise a job's priority", err))
        return false;
    if (!admission_check_and_acquire(core, caller, spec, tasks, arena, queue, err))
        return false;
    if (!targets_check(core, NULL, &submission->dependency, ended_jobs, err)) {
        planner_release_queue(core->planner, *queue);
        return false;
    }
    for (size_t i = 0; i < spec->warnings.count; i++) {
        if (i >= submission->spec.warnings.count || text_after(spec->warnings.items[i], HOOK_EDITS_NOTE))
            arena_push(arena, &admission->warnings, spec->warnings.items[i]);
    }
    return true;
}

static bool check_growth(struct core *core, const struct caller *caller, struct job_spec *spec,
                         struct error *err)
{
    return resizing_admit_growth(core, caller, spec, err) &&
           (!tables_find_job(core, spec->grows)->record.het_size ||
            error_set(err, ERR_DISABLED,
                      "a heterogeneous job cannot grow; submit it again with larger parts"));
}

bool core_submit(struct core *core, int64_t now_ms, const struct caller *caller,
                 const struct submission *submission, const struct ended_jobs *ended_jobs, bool test_only,
                 struct arena *arena, struct admission *admission, struct error *err)
{
    tables_begin_event(core, now_ms);
    struct job_spec spec = submission->spec;
    struct queue *queue;
    AUTO_RANGES struct ranges indices = { 0 };
    set_origin(core, caller, &spec);
    *admission = (struct admission){ .id = core->next_id };
    if ((spec.grows && !check_growth(core, caller, &spec, err)) ||
        !admission_check_job_count(core, spec.uid, 1, err) ||
        !check_array(core, submission->array, &indices, err) ||
        !check(core, caller, submission, MAX(ranges_count(&indices), 1), ended_jobs, &spec, &queue, arena,
               admission, err))
        return false;
    if (test_only) {
        /* The quotas may have cut the time limit since `queue` was chosen. */
        struct queue *own = queueing_acquire_queue(core, &spec);
        admission->trial = estimate_placement(core, &spec, own, arena);
        planner_release_queue(core->planner, own);
    } else {
        const char *tasks = submission->array ? ranges_text(arena, &indices) : NULL;
        admit(core, submission, (struct job){ core->next_id++, .tasks = tasks, .spec = &spec }, ended_jobs);
    }
    planner_release_queue(core->planner, queue);
    pending_settle(core);
    return true;
}

static bool check_may_be_part(const struct submission *part, struct error *err)
{
    if (part->array)
        return error_set(err, ERR_ARRAY,
                         "a heterogeneous job cannot be an array; submit it once for each task");
    if (part->spec.retries)
        return error_set(err, ERR_UNSUPPORTED, "--retry cannot enlarge a heterogeneous job; leave it out");
    return !part->spec.grows ||
           error_set(err, ERR_INVALID, "a request to grow cannot have parts; use `rota grow`");
}

/* A later part has the first part's owner and context, but runs no script. It is requeued only with the
 * first. */
static void follow_first(const struct job_spec *first, struct job_spec *spec)
{
    spec->uid = first->uid;
    spec->gid = first->gid;
    spec->unlisted_groups = first->unlisted_groups;
    spec->script_hash = first->script_hash;
    spec->context_hash = first->context_hash;
    spec->kind = JOB_UNATTENDED;
    spec->requeue = first->kind == JOB_BATCH ? first->requeue : maybe_of(0);
    spec->has_items = false;
    spec->resumes = 0;
}

/* Checks each part by itself, and acquires the queues of those that pass. */
static bool check_parts(struct core *core, const struct caller *caller, const submission_vector *parts,
                        const struct ended_jobs *ended_jobs, struct job_spec *specs, queue_vector *queues,
                        struct arena *arena, struct admission *admission, struct error *err)
{
    for (size_t i = 0; i < parts->count; i++) {
        struct queue *queue;
        specs[i] = parts->items[i].spec;
        if (i)
            follow_first(specs, &specs[i]);
        set_origin(core, caller, &specs[i]);
        if (!check_may_be_part(&parts->items[i], err))
            return false;
        if (!check(core, caller, &parts->items[i], 1, ended_jobs, &specs[i], &queue, arena, admission, err))
            return error_wrap(err, "part %zu", i);
        arena_push(arena, queues, queueing_acquire_queue(core, &specs[i]));
        planner_release_queue(core->planner, queue);
    }
    return true;
}

bool core_submit_parts(struct core *core, int64_t now_ms, const struct caller *caller,
                       const submission_vector *parts, const struct ended_jobs *ended_jobs, bool test_only,
                       struct arena *arena, struct admission *admission, struct error *err)
{
    tables_begin_event(core, now_ms);
    if (parts->count < 2 || parts->count > LIMIT_HET_PARTS)
        return error_set(err, ERR_TOO_LARGE, "a heterogeneous job cannot have %zu parts; give it 2 to %d",
                         parts->count, LIMIT_HET_PARTS);
    uint32_t count = (uint32_t)parts->count;
    struct job_spec *specs = arena_alloc(arena, count * sizeof *specs);
    queue_vector queues = { 0 };
    *admission = (struct admission){ .id = core->next_id };
    bool accepted = admission_check_job_count(core, parts->items->spec.uid, count, err) &&
                    check_parts(core, caller, parts, ended_jobs, specs, &queues, arena, admission, err);
    if (accepted) {
        struct queue *whole = planner_acquire_het_queue(core->planner, &queues);
        accepted = planner_check_together(core->planner, whole, now_ms, err);
        if (accepted && test_only)
            admission->trial = estimate_placement(core, specs, whole, arena);
        planner_release_queue(core->planner, whole);
    }
    if (accepted && !test_only) {
        core->next_id += count;
        for (uint32_t i = 0; i < count; i++)
            admit(core, &parts->items[i],
                  (struct job){ admission->id + i, .spec = &specs[i], .het_offset = i, .het_size = count },
                  ended_jobs);
    }
    vector_each (queue, &queues)
        planner_release_queue(core->planner, *queue);
    pending_settle(core);
    return accepted;
}
