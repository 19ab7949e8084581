/* shutdown.h: telling a run that finished from one that was cut off together with its node. No clock.
 *
 * A host's shutdown, or the scheduler that a pilot runs under, sends SIGTERM to every process in no
 * particular order. A job may save its work and exit with 0 before any daemon has had its turn. So where
 * there is a sign of that, the shepherd waits briefly before it takes the end for the job's own. Other runs
 * do not wait. */
#pragma once

#include "model/job.h"
#include "node/common/processes.h"

#include <signal.h>

/* A zeroed one has seen nothing. */
struct shutdown_watch {
    struct maybe other_signal_ms, sigterm_ms; /* When the shepherd itself last got them. */
    bool could_survive_sigterm;               /* The run could, when that came. */
    bool agent_has_gone;                      /* At any time since. */
    struct maybe wait_until_ms;               /* Set once the run has ended, if the cause is in doubt. */
};

/* What is known of a script that has just ended. */
struct script_end {
    struct process process;
    struct outcome outcome;
    int64_t ran_ms;
    bool job_catches_sigterm; /* Any of its processes did. */
    bool left_processes;
};

enum shutdown_verdict {
    SHUTDOWN_NO,
    SHUTDOWN_UNKNOWN, /* Ask again on any news, and at wait_until_ms. */
    SHUTDOWN_YES,
};

/* `could_survive` says whether a process of the run has a handler for SIGTERM, or ignores it. */
void shutdown_note_sigterm(struct shutdown_watch *watch, bool could_survive, int64_t now_ms);
/* Call it when a run ends although nothing has stopped it. `script` is NULL for a step. */
void shutdown_note_end(struct shutdown_watch *watch, const struct script_end *script, int64_t now_ms);
/* `has_notice` says that the agent has announced that the node is going. */
enum shutdown_verdict shutdown_judge(const struct shutdown_watch *watch, bool has_notice, int64_t now_ms);
