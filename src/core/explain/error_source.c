#include "core/explain/error_source.h"

#include "core/explain/ending_text.h"

static bool went_wrong(enum job_state state, const struct outcome *outcome)
{
    return outcome && !outcome->failure &&
           (state == JOB_FAILED || state == JOB_TIMEOUT || state == JOB_OUT_OF_MEMORY);
}

static bool has_node(const struct job *job, const char *node)
{
    vector_each (alloc, &job->allocation->node_allocs) {
        if (text_equal(alloc->node, node))
            return true;
    }
    return false;
}

/* A script that has failed did so at its last failed step. One that has gone on is explained from its first.
 */
static const struct job_step *failed_step(const struct job_facts *facts)
{
    const struct job_step *found = NULL;
    vector_each (step, &facts->steps) {
        bool failed =
            went_wrong(step->state, &step->outcome) || (step->outcome.first_failed && !step->outcome.failure);
        if (failed && (!found || facts->job->state == JOB_FAILED))
            found = step;
    }
    return found;
}

/* Where an attempt's errors begin is reported when its script ends. */
static struct error_source script_errors(const struct job *attempt)
{
    const struct outcome *outcome = attempt->allocation->outcome;
    bool may_append = attempt->attempt > 1 || attempt->spec->open_mode == OPEN_APPEND;
    if (attempt->spec->kind != JOB_BATCH || (!outcome && may_append))
        return (struct error_source){ 0 };
    return (struct error_source){ attempt, .start = outcome ? outcome->error_offset : 0 };
}

struct error_source error_source_of(const struct job_facts *facts)
{
    const struct job *job = facts->job;
    struct error_source source = { 0 };
    if (!facts->for_owner)
        return source;
    if (!job->allocation) {
        const struct job *last =
            facts->earlier.count ? &facts->earlier.items[facts->earlier.count - 1] : NULL;
        return job->hold == HOLD_AFTER_EXIT && last && last->allocation ? script_errors(last) : source;
    }
    const struct job_step *step = failed_step(facts);
    const struct failed_task *task = step ? step->outcome.first_failed : NULL;
    if (task && task->error_path && has_node(job, task->node))
        return (struct error_source){ job, task };
    bool failed = step || went_wrong(job->state, job->allocation->outcome);
    if (failed || job->state == JOB_COMPLETED)
        source = script_errors(job);
    source.has_succeeded = !failed;
    if (task && ending_text_step_names_task(job, step))
        source.rank = maybe_of(task->rank);
    return source;
}
