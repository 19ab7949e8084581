/* step_endings.c: explains the steps of an attempt that failed or were cut short. */
#include "core/explain/ending_text.h"
#include "core/explain/format.h"
#include "core/explain/thresholds.h"
#include "model/step_layout.h"

#include <signal.h>

/* Returns the task whose failure came first, or NULL. When a step or its job is stopped from outside, the
 * signal may reach a task before its shepherd has heard of the stop. Such a task has not failed. */
static const struct failed_task *first_failed_task(const struct job *job, const struct job_step *step)
{
    const struct failed_task *task = step->outcome.first_failed;
    enum stop_cause job_stop = job->allocation->stop_cause;
    bool was_stopped = step->cancelled_by.set || (job_stop != STOP_NONE && job_stop != STOP_FINISHED);
    return task && was_stopped && (task->signal == SIGTERM || task->signal == SIGKILL) ? NULL : task;
}

bool ending_text_step_names_task(const struct job *job, const struct job_step *step)
{
    return first_failed_task(job, step) && !step->outcome.failure && step_task_count(step) > 1;
}

static void explain_failed_task(struct ending_text *ending, const struct job_step *step)
{
    const struct failed_task *task = step->outcome.first_failed;
    const char *subject = arena_printf(
        ending->findings->arena, "The first task of step %s.%u (%s) to fail was task %u on %s, which",
        format_job(ending->facts->job).text, step->id, text_or(step->name, "srun"), task->rank,
        text_or(task->node, "its node"));
    ending_text_explain_outcome(ending, subject, "", &(struct outcome){ task->exit_code, task->signal });
}

static bool reached_own_limit(const struct job *job, const struct job_step *step)
{
    return step->state == JOB_TIMEOUT && step->time_limit_s.set && job->state != JOB_TIMEOUT;
}

static void explain_step(struct ending_text *ending, const struct job_step *step)
{
    struct findings *findings = ending->findings;
    const char *subject =
        arena_printf(findings->arena, "Step %s.%u (%s)", format_job(ending->facts->job).text, step->id,
                     text_or(step->name, "srun"));
    uint64_t memory_bytes = step->node_allocs.count ? step->node_allocs.items[0].memory_bytes : 0;
    bool names_task = ending_text_step_names_task(ending->facts->job, step);
    /* A step may hang until its time limit because a task has failed. After a kill for memory or the loss of
     * a node, a task's failure is only the consequence. */
    if (names_task && step->state != JOB_OUT_OF_MEMORY && step->state != JOB_NODE_FAIL)
        explain_failed_task(ending, step);
    if (step->state == JOB_OUT_OF_MEMORY) {
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION, "%s %s.", subject,
                     step->outcome.usage.oom_limit.kind == MEMORY_LIMIT_MACHINE
                         ? "was killed when its node ran out of memory"
                         : "ran out of memory");
        ending_text_name_victim(ending, &step->outcome.usage);
        if (ending_text_step_exceeded_own_limit(ending->facts->job, step))
            findings_advise(findings,
                            "It had only %s of the job's memory. Give its srun a larger --mem, or none.",
                            format_size(memory_bytes).text);
    } else if (reached_own_limit(ending->facts->job, step)) {
        findings_add(findings, "time_limit", WEIGHT_ATTENTION, "%s was stopped at its own time limit of %s.",
                     subject, format_span(1000 * step->time_limit_s.value).text);
        findings_advise(findings, "Give its srun a longer --time, or none.");
    } else if (step->state == JOB_NODE_FAIL) {
        findings_add(findings, "node_lost", WEIGHT_ATTENTION, "%s lost one of its nodes.", subject);
    } else if (!names_task) {
        ending_text_explain_outcome(ending, subject, "", &step->outcome);
    }
}

/* A step that was only stopped together with its job needs no finding of its own. */
static bool failed_by_itself(const struct job *job, const struct job_step *step)
{
    if (step->state == JOB_NODE_FAIL)
        return job->state != JOB_NODE_FAIL;
    if (reached_own_limit(job, step) || ending_text_step_names_task(job, step))
        return true;
    /* srun may disconnect, and so ask for a stop, before the node has reported that the task had died. */
    bool was_left_alone =
        first_failed_task(job, step) || (step->stop_cause == STOP_NONE && step->desired_stop == STOP_NONE);
    bool killed_itself = step->state == JOB_CANCELLED && step->outcome.signal && was_left_alone;
    return step->state == JOB_FAILED || step->state == JOB_OUT_OF_MEMORY || killed_itself;
}

static void explain_failed_steps(struct ending_text *ending)
{
    const struct job *job = ending->facts->job;
    size_t failed = 0;
    vector_each (step, &ending->facts->steps) {
        if (failed_by_itself(job, step) && failed++ < MAX_LISTED)
            explain_step(ending, step);
    }
    if (failed > MAX_LISTED)
        findings_say(ending->findings, "%s failed too; `sacct -j %s` lists them.",
                     format_count(failed - MAX_LISTED, "more step").text, format_job(job).text);
    if (failed && job->state == JOB_COMPLETED && job->spec->kind == JOB_BATCH)
        findings_advise(
            ending->findings,
            "The job counts as completed because its script went on. Put `set -e` in it to stop there.");
}

/* Reports the steps that were stopped although nobody cancelled them. The job's state, COMPLETED, would hide
 * them. */
static void explain_abandoned_steps(const struct ending_text *ending)
{
    const struct job *job = ending->facts->job;
    const struct job_step *first = NULL;
    size_t count = 0;
    vector_each (step, &ending->facts->steps) {
        if (step->state == JOB_CANCELLED && !step->cancelled_by.set && !failed_by_itself(job, step) &&
            !count++)
            first = step;
    }
    if (!first || job->state != JOB_COMPLETED || job->spec->kind != JOB_BATCH)
        return;
    findings_add(ending->findings, "cancelled", WEIGHT_NOTE,
                 "Step %s.%u (%s) was cut short, because its srun or the script ended first, or because its "
                 "--wait ran out.",
                 format_job(job).text, first->id, text_or(first->name, "srun"));
    if (count > 1)
        findings_say(ending->findings, "So %s %zu more.", count > 2 ? "were" : "was", count - 1);
    findings_advise(ending->findings,
                    "If it ran in the background and should finish, end the script with `wait`.");
}

void ending_text_explain_steps(struct ending_text *ending)
{
    explain_failed_steps(ending);
    explain_abandoned_steps(ending);
}
