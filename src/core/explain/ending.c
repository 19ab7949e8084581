/* ending.c: explains how a job's attempt ended, and what went wrong in its earlier attempts. */
#include "core/explain/ending_text.h"
#include "core/explain/format.h"
#include "core/explain/gpu_errors.h"
#include "core/explain/parts.h"
#include "core/explain/stall.h"

static const char *nodes_of(struct arena *arena, const struct job *job)
{
    string_vector names = { 0 };
    vector_each (alloc, &job->allocation->node_allocs)
        arena_push(arena, &names, alloc->node);
    return format_nodes(arena, &names);
}

static struct short_text run_time(const struct ending_text *ending, const struct job *job)
{
    return format_span(job_elapsed_ms(job, ending->facts->now_ms));
}

static void explain_cancellation(const struct ending_text *ending)
{
    const struct job *job = ending->facts->job;
    const char *by = "";
    if (job->cancelled_by.set)
        by = job->cancelled_by.value == job->spec->uid
                 ? " by its owner"
                 : arena_printf(ending->findings->arena, " by an operator (uid %" PRId64 ")",
                                job->cancelled_by.value);
    bool surprise = job->cancelled_by.set && job->cancelled_by.value != job->spec->uid;
    if (job->reason == REASON_DEPENDENCY_NEVER)
        return;
    if (job->reason == REASON_MAX_FAILS) {
        findings_add(ending->findings, "cancelled", WEIGHT_NOTE,
                     "It never started, because its array had reached --max-fails=%u.", job->spec->max_fails);
        return;
    }
    findings_add(ending->findings, "cancelled", surprise ? WEIGHT_ATTENTION : WEIGHT_NOTE,
                 "It was cancelled%s %s%s.", by, job->allocation ? "after " : "before it started",
                 job->allocation ? run_time(ending, job).text : "");
    ending_text_note_lost_output(ending);
}

static void explain_lost_node(const struct ending_text *ending, const struct job *job, const char *subject,
                              enum weight weight)
{
    if (job->allocation->gpu_fault) {
        findings_add(ending->findings, "gpu_fault", weight, "%s was stopped after %s by a fault of %s.",
                     subject, run_time(ending, job).text, job->allocation->gpu_fault);
        return;
    }
    if (job->het_size) {
        findings_add(ending->findings, "node_lost", weight,
                     "%s was stopped after %s, because a part of job %" PRIu64 " lost a node.", subject,
                     run_time(ending, job).text, job_het_id(job));
        return;
    }
    findings_add(ending->findings, "node_lost", weight, "%s lost %s%s after %s.", subject,
                 job->allocation->node_allocs.count > 1 ? "one of its nodes, " : "its node, ",
                 arena_printf(ending->findings->arena, "%s,", nodes_of(ending->findings->arena, job)),
                 run_time(ending, job).text);
}

static void explain_preemption(const struct ending_text *ending, const struct job *job, const char *subject,
                               enum weight weight)
{
    findings_add(ending->findings, "preempted", weight, "%s had to make way for job %" PRIu64 " after %s.",
                 subject, job->allocation->preemption.by, run_time(ending, job).text);
}

static void explain_suspension(const struct ending_text *ending)
{
    const struct job *job = ending->facts->job;
    if (job->allocation->preemption.by) {
        explain_preemption(ending, job, "It", WEIGHT_NOTE);
        findings_say(ending->findings, "It is suspended, and will go on when there is room again.");
        return;
    }
    findings_add(ending->findings, "suspended", WEIGHT_ATTENTION, "It has been suspended for %s.",
                 format_span(ending->facts->now_ms - job->allocation->suspended_since_ms.value).text);
    findings_advise(ending->findings, "An operator can let it go on with `scontrol resume %s`.",
                    format_job(job).text);
}

/* A job that srun made for one step has srun's status, which is often that of a task that was only stopped.
 */
static bool is_explained_by_step(const struct job_facts *facts)
{
    vector_each (step, &facts->steps) {
        if (step->is_whole_job && ending_text_step_names_task(facts->job, step))
            return true;
    }
    return false;
}

static void explain_run(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job *job = ending->facts->job;
    const struct outcome *outcome = job->allocation->outcome;
    /* A step was killed for exceeding its own memory limit. The step's finding reports that kill. */
    bool step_was_killed = false;
    vector_each (step, &ending->facts->steps)
        step_was_killed |= step->outcome.usage.oom_kills == ending->facts->usage.oom_kills &&
                           ending_text_step_exceeded_own_limit(job, step);
    bool killed = job->state == JOB_OUT_OF_MEMORY || ending->facts->usage.oom_kills;
    if (killed && !step_was_killed)
        ending_text_explain_memory_kill(ending);
    if (job->state == JOB_TIMEOUT) {
        ending_text_explain_timeout(ending);
    } else if (job->state == JOB_NODE_FAIL) {
        explain_lost_node(ending, job, "It", WEIGHT_ATTENTION);
        findings_advise(findings, "The job is not at fault. Run it again%s.",
                        job->requeueable || job->spec->kind != JOB_BATCH
                            ? ""
                            : "; with --requeue, rota does that by itself");
    } else if (job->state == JOB_PREEMPTED) {
        explain_preemption(ending, job, "It", WEIGHT_ATTENTION);
        findings_advise(findings, "Run it again, or use a partition or QOS whose jobs are not preempted.");
    } else if (job->state == JOB_SUSPENDED) {
        explain_suspension(ending);
    } else if (job->state == JOB_FAILED && outcome && !is_explained_by_step(ending->facts)) {
        ending_text_explain_outcome(
            ending, outcome->failure || job->spec->kind != JOB_BATCH ? "It" : "Its script",
            arena_printf(findings->arena, " after %s", run_time(ending, job).text), outcome);
    }
}

static void explain_attempt(struct ending_text *ending, const struct job *attempt, const struct job *next)
{
    struct findings *findings = ending->findings;
    const char *subject = arena_printf(findings->arena, "Attempt %u", attempt->attempt);
    const struct outcome *outcome = attempt->allocation->outcome;
    if (attempt->state == JOB_NODE_FAIL) {
        explain_lost_node(ending, attempt, subject, WEIGHT_NOTE);
    } else if (attempt->allocation->preemption.by) {
        explain_preemption(ending, attempt, subject, WEIGHT_NOTE);
    } else if (attempt->state == JOB_OUT_OF_MEMORY) {
        ending_text_explain_memory_retry(ending, subject, attempt, next);
    } else if (attempt->state == JOB_TIMEOUT || next->resumes_used > attempt->resumes_used) {
        ending_text_explain_timed_out_attempt(ending, subject, attempt, next);
    } else if (outcome && next == ending->facts->job && next->hold == HOLD_AFTER_EXIT &&
               (outcome->failure || outcome_status(outcome))) {
        /* Kaldi's scripts turn a kill for memory into exit status 100, which leaves the job in the error
         * state. */
        if (job_usage(attempt).oom_kills)
            ending_text_explain_memory_hold(ending, subject, attempt);
        ending_text_explain_outcome(ending, subject, "", outcome);
    } else {
        findings_add(findings, "requeued", WEIGHT_NOTE, "%s %s after %s, and the job was queued again.",
                     subject,
                     attempt->state == JOB_REQUEUED ? "ended" : format_condition(findings->arena, attempt),
                     run_time(ending, attempt).text);
    }
}

void ending_explain(struct findings *findings, const struct job_facts *facts)
{
    const struct job *job = facts->job;
    struct ending_text ending = { findings, facts };
    bool was_ended_for_gpus = gpu_errors_explain_ending(findings, facts);
    if (job->allocation && !was_ended_for_gpus) {
        if (!parts_explain_ending(findings, job, &facts->usage))
            explain_run(&ending);
        stall_explain(findings, facts);
        ending_text_explain_steps(&ending);
    }
    if (job->state == JOB_CANCELLED && !was_ended_for_gpus)
        explain_cancellation(&ending);
    if (job->state == JOB_DEADLINE) {
        findings_add(findings, "deadline", WEIGHT_ATTENTION,
                     "It could no longer finish before its --deadline.");
        findings_advise(findings, "Give a later deadline, or a --time-min with which it may start later.");
    }
    vector_each (attempt, &facts->earlier) {
        bool is_last = attempt + 1 == facts->earlier.items + facts->earlier.count;
        if (attempt->allocation)
            explain_attempt(&ending, attempt, is_last ? job : attempt + 1);
    }
    ending_text_explain_hidden_errors(&ending);
    const struct known_error *known =
        ending.blames_cause ? known_errors_match(facts->errors.found.cause) : NULL;
    if (known)
        gpu_errors_explain(findings, facts, known->kind, facts->errors.found.cause);
    bool has_warning_result =
        job->allocation && job->allocation->outcome && job->allocation->outcome->warning;
    ending_text_explain_missed_warning(&ending, has_warning_result || !facts->earlier.count
                                                    ? job
                                                    : &facts->earlier.items[facts->earlier.count - 1]);
}
