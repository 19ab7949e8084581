#include "core/explain/ending_text.h"

#include "core/explain/format.h"

#include <signal.h>

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
    LAST_COMMON_SIGNAL = 31,
};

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

void ending_text_explain_outcome(struct ending_text *ending, const char *subject, const char *when,
                                 const struct outcome *outcome)
{
    struct findings *findings = ending->findings;
    /* The text of a failure may quote the command line or the script. */
    if (outcome->failure && !ending->facts->for_owner) {
        findings_add(findings, "cannot_start", WEIGHT_ATTENTION, "%s could not be run.", subject);
        findings_advise(findings, "The job's owner or an operator can see the cause.");
        return;
    }
    if (outcome->failure) {
        findings_add(findings, "cannot_start", WEIGHT_ATTENTION, "%s could not be run: %s.", subject,
                     outcome->failure);
        findings_advise(findings, "Mend that as the job's node sees it, and submit the job again.");
        return;
    }
    if (outcome->signal) {
        findings_add(findings, "signal", WEIGHT_ATTENTION, "%s was killed by %s%s.", subject,
                     format_signal(outcome->signal).text, when);
        ending_text_explain_errors(ending, advice_for_signal(outcome->signal));
        return;
    }
    findings_add(findings, "exit_status", WEIGHT_ATTENTION, "%s exited with status %u%s.", subject,
                 outcome->exit_code, when);
    ending_text_explain_errors(ending, advice_for_status(outcome->exit_code));
    uint32_t signal = outcome->exit_code - STATUS_SIGNAL_BASE;
    if (outcome->exit_code > STATUS_SIGNAL_BASE && signal <= LAST_COMMON_SIGNAL) {
        findings_add(findings, "signal", WEIGHT_ATTENTION,
                     "A shell gives status %u when its last command is killed by %s.", outcome->exit_code,
                     format_signal(signal).text);
        ending_text_explain_errors(ending, advice_for_signal(signal));
    }
}

void ending_text_name_victim(const struct ending_text *ending, const struct usage *usage)
{
    struct findings *findings = ending->findings;
    const struct oom_victim *victim = &usage->oom_victim;
    if (!usage->oom_kills)
        return;
    if (!ending->facts->for_owner || !victim->command) {
        findings_say(findings, "%s %s killed.", format_count(usage->oom_kills, "process").text,
                     usage->oom_kills == 1 ? "was" : "were");
        return;
    }
    const char *size = victim->rss_bytes ? arena_printf(findings->arena, ", last seen at %s",
                                                        format_size(victim->rss_bytes).text)
                                         : "";
    const char *others = usage->oom_kills > 1
                             ? arena_printf(findings->arena, ", and %u more after it", usage->oom_kills - 1)
                             : "";
    findings_say(findings, "%s (process %u%s) was killed%s.", victim->command, victim->pid, size, others);
}

void ending_text_advise_retry(struct findings *findings, const struct job *job, const char *what)
{
    if (job->retry_refusal)
        findings_say(findings, "--retry could not ask for more %s: %s.", what, job->retry_refusal);
    else if (job->spec->retries && job->retries_used >= job->spec->retries)
        findings_say(findings, "It had no try left of its --retry=%u.", job->spec->retries);
    else if (!job->spec->retries && !job->het_size && job->spec->kind == JOB_BATCH && !job->spec->qsub)
        findings_advise(findings, "With --retry=2, rota runs it again with more %s by itself.", what);
}
