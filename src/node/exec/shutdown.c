#include "node/exec/shutdown.h"

enum {
    /* How long a shutdown may take to signal every process: first on a busy node, and then on an ordinary
     * one. */
    SLOW_SIGNALLING_MS = 1000,
    DEFAULT_SIGNALLING_MS = 250,
    /* The longest that a run may take to save its work. This is longer than systemd waits before it sends
     * SIGKILL. */
    MAX_SAVE_MS = 120 * 1000,
    /* Many runtimes catch SIGTERM only to clean up. Such a job waits for at most its run time divided by this
     * number. */
    RUN_TIME_PER_WAIT = 50,
};

void shutdown_note_sigterm(struct shutdown_watch *watch, bool could_survive, int64_t now_ms)
{
    watch->sigterm_ms = maybe_of(now_ms);
    watch->could_survive_sigterm = could_survive;
    watch->agent_has_gone = false;
}

static bool is_within(struct maybe time_ms, int64_t span_ms, int64_t now_ms)
{
    return time_ms.set && now_ms - time_ms.value <= span_ms;
}

static bool died_of_sigterm(const struct outcome *outcome)
{
    return outcome_status(outcome) == outcome_status(&(struct outcome){ .signal = SIGTERM });
}

/* A bash with a trap on EXIT catches every fatal signal, even SIGVTALRM, which no script traps on purpose. */
static bool traps_sigterm(const struct process *script)
{
    return process_catches(script, SIGTERM) && !process_catches(script, SIGVTALRM);
}

static int64_t wait_for_script_ms(const struct script_end *script)
{
    bool is_trapped = traps_sigterm(&script->process);
    if ((is_trapped || died_of_sigterm(&script->outcome)) && script->left_processes)
        return SLOW_SIGNALLING_MS;
    if (is_trapped || died_of_sigterm(&script->outcome))
        return MIN(script->ran_ms, DEFAULT_SIGNALLING_MS);
    bool is_caught = script->job_catches_sigterm || process_catches(&script->process, SIGTERM);
    return is_caught ? MIN(script->ran_ms / RUN_TIME_PER_WAIT, DEFAULT_SIGNALLING_MS) : 0;
}

void shutdown_note_end(struct shutdown_watch *watch, const struct script_end *script, int64_t now_ms)
{
    /* If a run has no handler for SIGTERM and yet outlived the shepherd's SIGTERM by long, the run was never
     * sent the signal. */
    watch->sigterm_ms.set =
        is_within(watch->sigterm_ms, watch->could_survive_sigterm ? MAX_SAVE_MS : SLOW_SIGNALLING_MS, now_ms);
    /* Other signals are a sign too: Slurm and rota send every process SIGCONT before any SIGTERM, and a pilot
     * treats a warning signal as notice. */
    bool was_signalled =
        watch->sigterm_ms.set || is_within(watch->other_signal_ms, SLOW_SIGNALLING_MS, now_ms);
    int64_t wait_ms = was_signalled ? SLOW_SIGNALLING_MS : script ? wait_for_script_ms(script) : 0;
    watch->wait_until_ms = (struct maybe){ wait_ms > 0, now_ms + wait_ms };
}

enum shutdown_verdict shutdown_judge(const struct shutdown_watch *watch, bool has_notice, int64_t now_ms)
{
    if (!watch->wait_until_ms.set)
        return SHUTDOWN_NO;
    if (has_notice || (watch->sigterm_ms.set && watch->agent_has_gone))
        return SHUTDOWN_YES;
    return now_ms < watch->wait_until_ms.value ? SHUTDOWN_UNKNOWN : SHUTDOWN_NO;
}
