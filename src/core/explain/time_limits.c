/* time_limits.c: explains an attempt that reached its time limit, and a warning of the limit that was missed.
 */
#include "base/duration.h"
#include "core/explain/ending_text.h"
#include "core/explain/format.h"
#include "core/explain/option_advice.h"
#include "core/explain/stall.h"
#include "core/explain/thresholds.h"

/* Returns the option in the job's own dialect, and records sbatch's. */
static struct short_text advise_time(const struct ending_text *ending, int64_t seconds)
{
    const struct job *job = ending->facts->job;
    int64_t max_s = ending->facts->ceiling.time_s;
    findings_option(
        ending->findings,
        option_advice_time(option_advice_as_sbatch(ending->findings->arena, job), seconds, max_s).text);
    return option_advice_time(job, seconds, max_s);
}

/* Returns the limit that the owner meant if it was written as hours:minutes, or 0. */
static int64_t limit_read_as_hours(const struct job *job)
{
    int64_t limit_s, written_s;
    const char *text = job->spec->time_in_minutes;
    if (!text || !duration_parse_limit(text, &limit_s, &(struct error){ 0 }) ||
        !duration_parse(text, &written_s, &(struct error){ 0 }))
        return 0;
    /* sbatch rounds a limit up to minutes, and qsub does not. Any other limit was set later. */
    return job->time_limit_s == (job->spec->qsub ? written_s : limit_s) ? 60 * written_s : 0;
}

static void advise_more_time(const struct ending_text *ending, int64_t as_hours_s)
{
    struct findings *findings = ending->findings;
    const struct job *job = ending->facts->job;
    int64_t max_s = ending->facts->ceiling.time_s;
    if (max_s && job->time_limit_s >= max_s) {
        findings_advise(
            findings,
            "Partition %s allows no more time. Use another, or let it save its state at a --signal "
            "and go on with --resume.",
            job_partition(job));
    } else if (as_hours_s) {
        findings_advise(findings, "If you meant hours and minutes, ask for %s.",
                        advise_time(ending, as_hours_s).text);
    } else if (!job->retry_refusal) {
        findings_advise(findings, "To give it longer, ask for %s.",
                        advise_time(ending, LIMIT_GROWTH * job->time_limit_s).text);
    }
    if (job->spec->retries || ((!max_s || job->time_limit_s < max_s) && !as_hours_s))
        ending_text_advise_retry(findings, job, "time");
}

void ending_text_explain_timeout(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_facts *facts = ending->facts;
    const struct job *job = facts->job;
    struct stall stall = stall_of(facts);
    int64_t as_hours_s = limit_read_as_hours(job);
    findings_add(findings, "time_limit", WEIGHT_ATTENTION, "It %s its time limit of %s.",
                 job->spec->resumes && job->allocation->stop_cause != STOP_TIME_LIMIT
                     ? "ended at the warning of"
                     : "was stopped at",
                 format_span(1000 * job->time_limit_s).text);
    if (as_hours_s)
        findings_say(findings, "A limit written as %s counts minutes and seconds.",
                     job->spec->time_in_minutes);
    if (job->spec->resumes && job->resumes_used >= job->spec->resumes)
        findings_say(findings, "It had no resume left of its --resume=%u.", job->spec->resumes);
    ending_text_quote_errors(ending);
    if (stall.is_reported && !stall.is_stalled) {
        findings_say(findings, "It did no work in its last %s.", format_span(stall.idle_ms).text);
        stall_describe(findings, facts);
    } else if (!stall.is_stalled && job->spec->resumes) {
        findings_advise(findings, "If it saved its work, run it again to go on from there.");
    } else if (!stall.is_stalled) {
        advise_more_time(ending, as_hours_s);
    }
    ending_text_note_lost_output(ending);
}

void ending_text_explain_timed_out_attempt(const struct ending_text *ending, const char *subject,
                                           const struct job *attempt, const struct job *next)
{
    struct findings *findings = ending->findings;
    if (next->resumes_used > attempt->resumes_used) {
        if (next->resumes_used == ending->facts->job->resumes_used)
            findings_add(findings, "requeued", WEIGHT_NOTE,
                         "It was resumed %s, out of the %u that --resume allows.",
                         format_count(next->resumes_used, "time").text, next->spec->resumes);
        return;
    }
    findings_add(findings, "time_limit", WEIGHT_NOTE,
                 "%s was stopped at its limit of %s, and the next got %s.", subject,
                 format_span(1000 * attempt->time_limit_s).text, format_span(1000 * next->time_limit_s).text);
    if (next->state == JOB_COMPLETED && next->time_limit_s > attempt->time_limit_s)
        findings_advise(findings, "To save that attempt next time, ask for %s.",
                        option_advice_time(next, next->time_limit_s, ending->facts->ceiling.time_s).text);
}

void ending_text_explain_missed_warning(const struct ending_text *ending, const struct job *attempt)
{
    const struct outcome *outcome = attempt->allocation ? attempt->allocation->outcome : NULL;
    if (!outcome || outcome->warning != WARNING_REACHED_NOBODY)
        return;
    findings_add(
        ending->findings, "signal_missed", WEIGHT_ATTENTION,
        "The %s of its --signal reached nobody%s: no step was running, and no program below the script's "
        "shell catches that signal.",
        format_signal(attempt->spec->limit_warning.signal).text,
        attempt == ending->facts->job ? "" : short_text_printf(" in attempt %u", attempt->attempt).text);
    findings_advise(ending->findings,
                    "If the script has a `trap` for it, put B: before the signal's name. Otherwise "
                    "give the program a handler.");
}
