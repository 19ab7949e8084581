/* How an attempt ended, and any of its steps or earlier attempts that went wrong. */
#include "core/explain/error_lines.h"
#include "core/explain/explain.h"
#include "core/explain/flags.h"
#include "core/explain/series.h"
#include "core/explain/thresholds.h"
#include "core/explain/words.h"

#include <signal.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
    LAST_COMMON_SIGNAL = 31,
};

struct telling {
    struct findings *findings;
    const struct job_facts *facts;
    string_vector error_lines; /* Emptied once they have been quoted. */
};

static const char *nodes_of(struct arena *arena, const struct job *job)
{
    string_vector names = { 0 };
    vector_each (share, &job->run->shares)
        arena_push(arena, &names, share->node);
    return words_nodes(arena, &names);
}

static struct short_text run_time(const struct telling *telling, const struct job *job)
{
    return words_span(job_elapsed_ms(job, telling->facts->now_ms));
}

/* Returns any advice that the lines call for. */
static const char *quote_errors(struct telling *telling)
{
    const char *advice = error_lines_advice(&telling->error_lines);
    if (telling->error_lines.count)
        findings_detail(telling->findings, "The end of %s:", telling->facts->error_path);
    vector_each (line, &telling->error_lines)
        findings_detail(telling->findings, "| %s", *line);
    telling->error_lines.count = 0;
    return advice;
}

static const char *advice_for_signal(uint32_t signal)
{
    switch (signal) {
    case SIGSEGV:
    case SIGABRT:
    case SIGFPE:
        return "The program crashed. Run it under a debugger, or build it with -fsanitize=address.";
    case SIGBUS:
        return "A file that it had mapped was cut short or replaced, or /dev/shm or a disk was full.";
    case SIGILL:
        return "It may be built for a newer CPU than that node's. Build it there, or choose nodes with "
               "--constraint.";
    case SIGXCPU:
    case SIGXFSZ:
        return "Jobs inherit the limits of the shell that submits them. Raise this one with `ulimit`.";
    case SIGUSR1:
    case SIGUSR2:
        return "That signal ends a program that does not handle it. If it is from --signal, `trap` it in the "
               "script.";
    default:
        return NULL;
    }
}

static const char *advice_for_status(uint32_t status)
{
    if (status == STATUS_NOT_FOUND)
        return "A shell gives that status for a command that it cannot find. Check the spelling, and the "
               "PATH "
               "and modules in the script.";
    if (status == STATUS_CANNOT_RUN)
        return "A shell gives that status for a file that it may not run. Try `chmod +x` on it.";
    return NULL;
}

static void advise(struct findings *findings, const char *advice)
{
    if (advice)
        findings_extend(findings, PART_ADVICE, advice);
}

/* `subject` starts a sentence, and `when` may end it. */
static void explain_outcome(struct telling *telling, const char *subject, const char *when,
                            const struct outcome *outcome)
{
    struct findings *findings = telling->findings;
    if (outcome->failure) {
        findings_add(findings, "cannot_start", WEIGHT_ATTENTION, "%s could not be run: %s.", subject,
                     outcome->failure);
        findings_advise(findings, "Mend that as the job's node sees it, and submit the job again.");
        return;
    }
    if (outcome->signal) {
        findings_add(findings, "signal", WEIGHT_ATTENTION, "%s was killed by %s%s.", subject,
                     words_signal(outcome->signal).text, when);
        const char *from_errors = quote_errors(telling);
        advise(findings, text_or(from_errors, advice_for_signal(outcome->signal)));
        return;
    }
    findings_add(findings, "exit_status", WEIGHT_ATTENTION, "%s exited with status %u%s.", subject,
                 outcome->exit_code, when);
    const char *from_errors = quote_errors(telling);
    advise(findings, text_or(from_errors, advice_for_status(outcome->exit_code)));
    uint32_t signal = outcome->exit_code - STATUS_SIGNAL_BASE;
    if (outcome->exit_code > STATUS_SIGNAL_BASE && signal <= LAST_COMMON_SIGNAL) {
        findings_add(findings, "signal", WEIGHT_ATTENTION,
                     "A shell gives status %u when its last command is killed by %s.", outcome->exit_code,
                     words_signal(signal).text);
        advise(findings, advice_for_signal(signal));
    }
}

static void name_victim(const struct telling *telling, const struct usage *usage)
{
    struct findings *findings = telling->findings;
    const struct oom_victim *victim = &usage->oom_victim;
    if (!usage->oom_kills)
        return;
    if (!telling->facts->for_owner || !victim->command) {
        findings_say(findings, "%s %s killed.", words_count(usage->oom_kills, "process").text,
                     usage->oom_kills == 1 ? "was" : "were");
        return;
    }
    const char *size = victim->rss_bytes ? arena_printf(findings->arena, ", last seen at %s",
                                                        words_size(victim->rss_bytes).text)
                                         : "";
    const char *others = usage->oom_kills > 1
                             ? arena_printf(findings->arena, ", and %u more after it", usage->oom_kills - 1)
                             : "";
    findings_say(findings, "%s (process %u%s) was killed%s.", victim->command, victim->pid, size, others);
}

static void advise_retry(struct findings *findings, const struct job *job, const char *what)
{
    if (!job->spec->retries && job->spec->kind == JOB_BATCH && !job->spec->qsub)
        findings_advise(findings, "With --retry=2, rota runs it again with more %s by itself.", what);
}

static void advise_more_memory(const struct telling *telling, const struct share *share)
{
    const struct job *job = telling->facts->job;
    uint64_t most = telling->facts->ceiling.memory_bytes, wanted = LIMIT_GROWTH * share->memory_bytes;
    if (most && share->memory_bytes >= most) {
        findings_advise(telling->findings,
                        "No node of partition %s has more. Use larger nodes, or make it need less at once.",
                        job_partition(job));
        return;
    }
    findings_advise(telling->findings, "How much it needs is unknown, since it was stopped there. Try %s.",
                    flags_memory(job, share, wanted, most).text);
    advise_retry(telling->findings, job, "memory");
}

static void explain_memory_kill(struct telling *telling)
{
    struct findings *findings = telling->findings;
    const struct job *job = telling->facts->job;
    const struct share *share = &job->run->shares.items[0];
    const struct usage *usage = &telling->facts->usage;
    if (share->memory_bytes)
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION, "It needed more than its %s of memory%s.",
                     words_size(share->memory_bytes).text, job->run->shares.count > 1 ? " on a node" : "");
    else
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION,
                     "It reserved no memory, and its node ran out when the job had %s.",
                     words_size(usage->node_memory_peak_bytes).text);
    name_victim(telling, usage);
    const struct outcome *outcome = job->run->outcome;
    if (outcome && !outcome_status(outcome))
        findings_say(findings, "The script still exited with status 0, so its results may be incomplete.");
    quote_errors(telling);
    if (share->memory_bytes)
        advise_more_memory(telling, share);
    else
        findings_advise(findings, "Reserve what it needs: try %s.",
                        flags_memory(job, share, LIMIT_GROWTH * usage->node_memory_peak_bytes,
                                     telling->facts->ceiling.memory_bytes)
                            .text);
}

static void explain_timeout(struct telling *telling)
{
    struct findings *findings = telling->findings;
    const struct job_facts *facts = telling->facts;
    const struct job *job = facts->job;
    findings_add(findings, "time_limit", WEIGHT_ATTENTION, "It was stopped at its time limit of %s.",
                 words_span(1000 * job->time_limit_s).text);
    quote_errors(telling);
    int64_t quiet_ms = series_quiet_end_ms(&facts->series, HUNG_CPUS);
    if (!facts->usage_is_partial && quiet_ms >= JUDGED_AFTER_MS &&
        (double)quiet_ms >= HUNG_PART * (double)job_elapsed_ms(job, facts->now_ms)) {
        findings_say(findings, "It did no work in its last %s.", words_span(quiet_ms).text);
        findings_advise(findings, "Find out what it was waiting for, since it may have hung.");
    }
    if (facts->ceiling.time_s && job->time_limit_s >= facts->ceiling.time_s) {
        findings_advise(findings,
                        "Partition %s allows no more time. Use another, or save its state and carry on in a "
                        "second job.",
                        job_partition(job));
        return;
    }
    findings_advise(findings, "To give it longer, ask for %s.",
                    flags_time(job, LIMIT_GROWTH * job->time_limit_s, facts->ceiling.time_s).text);
    advise_retry(findings, job, "time");
}

static void explain_cancellation(const struct telling *telling)
{
    const struct job *job = telling->facts->job;
    const char *by = "";
    if (job->cancelled_by.set)
        by = job->cancelled_by.value == job->spec->uid
                 ? " by its owner"
                 : arena_printf(telling->findings->arena, " by an operator (uid %" PRId64 ")",
                                job->cancelled_by.value);
    bool surprise = job->cancelled_by.set && job->cancelled_by.value != job->spec->uid;
    if (job->reason != REASON_DEPENDENCY_NEVER)
        findings_add(telling->findings, "cancelled", surprise ? WEIGHT_ATTENTION : WEIGHT_NOTE,
                     "It was cancelled%s %s%s.", by, job->run ? "after " : "before it started",
                     job->run ? run_time(telling, job).text : "");
}

static void explain_lost_node(const struct telling *telling, const struct job *job, const char *subject,
                              enum weight weight)
{
    findings_add(telling->findings, "node_lost", weight, "%s lost %s%s after %s.", subject,
                 job->run->shares.count > 1 ? "one of its nodes, " : "its node, ",
                 arena_printf(telling->findings->arena, "%s,", nodes_of(telling->findings->arena, job)),
                 run_time(telling, job).text);
}

static void explain_preemption(const struct telling *telling, const struct job *job, const char *subject,
                               enum weight weight)
{
    findings_add(telling->findings, "preempted", weight, "%s had to make way for job %" PRIu64 " after %s.",
                 subject, job->run->preemption.by, run_time(telling, job).text);
}

static void explain_suspension(const struct telling *telling)
{
    const struct job *job = telling->facts->job;
    if (job->run->preemption.by) {
        explain_preemption(telling, job, "It", WEIGHT_NOTE);
        findings_say(telling->findings, "It is suspended, and will go on when there is room again.");
        return;
    }
    findings_add(telling->findings, "suspended", WEIGHT_ATTENTION, "It has been suspended for %s.",
                 words_span(telling->facts->now_ms - job->run->suspended_since_ms.value).text);
    findings_advise(telling->findings, "An operator can let it go on with `scontrol resume %s`.",
                    words_job(job).text);
}

static void explain_run(struct telling *telling)
{
    struct findings *findings = telling->findings;
    const struct job *job = telling->facts->job;
    const struct outcome *outcome = job->run->outcome;
    bool step_was_killed = false; /* For going over a limit of its own, which the step's finding gives. */
    vector_each (step, &telling->facts->steps)
        step_was_killed |= step->outcome.usage.oom_kills &&
                           step->outcome.usage.oom_kills == telling->facts->usage.oom_kills &&
                           step->shares.count &&
                           step->shares.items[0].memory_bytes < job->run->shares.items[0].memory_bytes;
    bool killed = job->state == JOB_OUT_OF_MEMORY || telling->facts->usage.oom_kills;
    if (killed && !step_was_killed)
        explain_memory_kill(telling);
    if (job->state == JOB_TIMEOUT) {
        explain_timeout(telling);
    } else if (job->state == JOB_NODE_FAIL) {
        explain_lost_node(telling, job, "It", WEIGHT_ATTENTION);
        findings_advise(findings, "The job is not at fault. Run it again%s.",
                        job->requeueable || job->spec->kind != JOB_BATCH
                            ? ""
                            : "; with --requeue, rota does that by itself");
    } else if (job->state == JOB_PREEMPTED) {
        explain_preemption(telling, job, "It", WEIGHT_ATTENTION);
        findings_advise(findings, "Run it again, or use a partition or QOS whose jobs are not preempted.");
    } else if (job->state == JOB_SUSPENDED) {
        explain_suspension(telling);
    } else if (job->state == JOB_FAILED && outcome) {
        explain_outcome(telling, outcome->failure || job->spec->kind != JOB_BATCH ? "It" : "Its script",
                        arena_printf(findings->arena, " after %s", run_time(telling, job).text), outcome);
    }
}

static void explain_step(struct telling *telling, const struct job_step *step)
{
    struct findings *findings = telling->findings;
    const char *subject =
        arena_printf(findings->arena, "Step %s.%u (%s)", words_job(telling->facts->job).text, step->id,
                     text_or(step->name, "srun"));
    uint64_t memory_bytes = step->shares.count ? step->shares.items[0].memory_bytes : 0;
    if (step->state == JOB_OUT_OF_MEMORY) {
        findings_add(findings, "out_of_memory", WEIGHT_ATTENTION, "%s ran out of memory.", subject);
        name_victim(telling, &step->outcome.usage);
        if (memory_bytes && memory_bytes < telling->facts->job->run->shares.items[0].memory_bytes)
            findings_advise(findings,
                            "It had only %s of the job's memory. Give its srun a larger --mem, or none.",
                            words_size(memory_bytes).text);
    } else if (step->state == JOB_TIMEOUT) {
        findings_add(findings, "time_limit", WEIGHT_ATTENTION, "%s was stopped at its own time limit of %s.",
                     subject, words_span(1000 * step->time_limit_s.value).text);
        findings_advise(findings, "Give its srun a longer --time, or none.");
    } else if (step->state == JOB_NODE_FAIL) {
        findings_add(findings, "node_lost", WEIGHT_ATTENTION, "%s lost one of its nodes.", subject);
    } else {
        explain_outcome(telling, subject, "", &step->outcome);
    }
}

/* A step that merely went down with its job has nothing to add. */
static bool failed_by_itself(const struct job *job, const struct job_step *step)
{
    if (step->state == JOB_TIMEOUT)
        return step->time_limit_s.set && job->state != JOB_TIMEOUT;
    if (step->state == JOB_NODE_FAIL)
        return job->state != JOB_NODE_FAIL;
    bool killed_itself = step->state == JOB_CANCELLED && step->outcome.signal &&
                         step->stop_cause == STOP_NONE && step->wished_stop == STOP_NONE;
    return step->state == JOB_FAILED || step->state == JOB_OUT_OF_MEMORY || killed_itself;
}

static void explain_steps(struct telling *telling)
{
    const struct job *job = telling->facts->job;
    size_t failed = 0;
    vector_each (step, &telling->facts->steps) {
        if (failed_by_itself(job, step) && failed++ < MOST_LISTED)
            explain_step(telling, step);
    }
    if (failed > MOST_LISTED)
        findings_say(telling->findings, "%s failed too; `sacct -j %s` lists them.",
                     words_count(failed - MOST_LISTED, "more step").text, words_job(job).text);
    if (failed && job->state == JOB_COMPLETED && job->spec->kind == JOB_BATCH)
        findings_advise(
            telling->findings,
            "The job counts as completed because its script went on. Put `set -e` in it to stop there.");
}

static void explain_attempt(struct telling *telling, const struct job *attempt, const struct job *next)
{
    struct findings *findings = telling->findings;
    const char *subject = arena_printf(findings->arena, "Attempt %u", attempt->attempt);
    const struct outcome *outcome = attempt->run->outcome;
    if (attempt->state == JOB_NODE_FAIL) {
        explain_lost_node(telling, attempt, subject, WEIGHT_NOTE);
    } else if (attempt->run->preemption.by) {
        explain_preemption(telling, attempt, subject, WEIGHT_NOTE);
    } else if (attempt->state == JOB_OUT_OF_MEMORY) {
        findings_add(findings, "out_of_memory", WEIGHT_NOTE,
                     "%s ran out of its %s of memory, and the next got %s.", subject,
                     words_size(job_memory_bytes(attempt)).text, words_size(job_memory_bytes(next)).text);
        if (next->state == JOB_COMPLETED && next->run)
            findings_advise(findings, "To save that attempt next time, ask for %s.",
                            flags_memory(next, &next->run->shares.items[0],
                                         next->run->shares.items[0].memory_bytes,
                                         telling->facts->ceiling.memory_bytes)
                                .text);
    } else if (attempt->state == JOB_TIMEOUT) {
        findings_add(findings, "time_limit", WEIGHT_NOTE,
                     "%s was stopped at its limit of %s, and the next got %s.", subject,
                     words_span(1000 * attempt->time_limit_s).text,
                     words_span(1000 * next->time_limit_s).text);
        if (next->state == JOB_COMPLETED)
            findings_advise(findings, "To save that attempt next time, ask for %s.",
                            flags_time(next, next->time_limit_s, telling->facts->ceiling.time_s).text);
    } else if (outcome && next == telling->facts->job && next->hold == HOLD_AFTER_EXIT &&
               (outcome->failure || outcome_status(outcome))) {
        explain_outcome(telling, subject, "", outcome);
    } else {
        findings_add(findings, "requeued", WEIGHT_NOTE, "%s %s after %s, and the job was queued again.",
                     subject,
                     attempt->state == JOB_REQUEUED ? "ended" : words_condition(findings->arena, attempt),
                     run_time(telling, attempt).text);
    }
}

void ending_explain(struct findings *findings, const struct job_facts *facts)
{
    const struct job *job = facts->job;
    struct telling telling = { findings, facts,
                               error_lines_last(findings->arena, facts->error_tail, MOST_ERROR_LINES,
                                                LONGEST_ERROR_LINE) };
    if (job->run) {
        explain_run(&telling);
        explain_steps(&telling);
    }
    if (job->state == JOB_CANCELLED)
        explain_cancellation(&telling);
    if (job->state == JOB_DEADLINE) {
        findings_add(findings, "deadline", WEIGHT_ATTENTION,
                     "It could no longer finish before its --deadline.");
        findings_advise(findings, "Give a later deadline, or a --time-min with which it may start later.");
    }
    vector_each (attempt, &facts->earlier) {
        bool is_last = attempt + 1 == facts->earlier.items + facts->earlier.count;
        if (attempt->run)
            explain_attempt(&telling, attempt, is_last ? job : attempt + 1);
    }
}
