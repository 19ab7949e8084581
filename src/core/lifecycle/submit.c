/* submit.c: core_submit, which checks a submission and adds it as a pending job. core/core.h declares it. */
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
                                                   struct arena *arena)
{
    /* As in Slurm, the estimate assumes that running jobs with no time limit will last a year. */
    const int64_t year_ms = INT64_C(365) * 24 * 3600 * 1000;
    struct queue *queue = queueing_acquire_queue(core, spec);
    struct allocation trial = { .partition = spec->partition, .start_ms = core->now_ms };
    struct proposal proposal;
    struct maybe start_ms;
    if (planner_try(core->planner, queue, core->now_ms, arena, &proposal, &start_ms)) {
        trial.partition = proposal.demand->partition_name;
        trial.start_ms = maybe_or(start_ms, core->now_ms + year_ms);
        vector_each (placed, &proposal.placement)
            arena_push(arena, &trial.node_allocs, placement_alloc(arena, proposal.demand, placed));
    }
    trial.start_ms = MAX(trial.start_ms, maybe_or(spec->begin_ms, 0));
    const struct allocation *copy = record_copy(arena, &allocation_type, &trial);
    planner_release_queue(core->planner, queue);
    return copy;
}

static void admit(struct core *core, const struct submission *submission, const struct job_spec *spec,
                  const char *indices, const struct ended_jobs *ended_jobs)
{
    struct job record = { .id = core->next_id++,
                          .attempt = 1,
                          .tasks = indices,
                          .hold = submission->hold ? HOLD_USER : HOLD_NONE,
                          .submit_ms = core->now_ms,
                          .spec = spec };
    if (indices) {
        record.array_id = record.id;
        struct array array = { .id = record.id, .indices = indices, .throttle = submission->throttle };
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

bool core_submit(struct core *core, int64_t now_ms, const struct caller *caller,
                 const struct submission *submission, const struct ended_jobs *ended_jobs, bool test_only,
                 struct arena *arena, struct admission *admission, struct error *err)
{
    tables_begin_event(core, now_ms);
    struct job_spec spec = submission->spec;
    struct queue *queue;
    AUTO_RANGES struct ranges indices = { 0 };
    set_origin(core, caller, &spec);
    if ((spec.nice < 0 || spec.priority.set) && !caller_check_operator(caller, "raise a job's priority", err))
        return false;
    if (spec.grows && !resizing_admit_growth(core, caller, &spec, err))
        return false;
    if (!admission_check_job_count(core, spec.uid, err) ||
        !check_array(core, submission->array, &indices, err) ||
        !admission_check_and_acquire(core, caller, &spec, MAX(ranges_count(&indices), 1), arena, &queue, err))
        return false;
    if (!targets_check(core, NULL, &submission->dependency, ended_jobs, err)) {
        planner_release_queue(core->planner, queue);
        return false;
    }

    *admission = (struct admission){ .id = core->next_id };
    for (size_t i = 0; i < spec.warnings.count; i++) {
        if (i >= submission->spec.warnings.count || text_after(spec.warnings.items[i], HOOK_EDITS_NOTE))
            arena_push(arena, &admission->warnings, spec.warnings.items[i]);
    }
    if (test_only)
        admission->trial = estimate_placement(core, &spec, arena);
    else
        admit(core, submission, &spec, submission->array ? ranges_text(arena, &indices) : NULL, ended_jobs);
    planner_release_queue(core->planner, queue);
    pending_settle(core);
    return true;
}
