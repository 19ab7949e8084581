/* shutdown.h: tells a run that finished from a run that was cut off together with its node. This module reads
 * no clock.
 *
 * A host's shutdown, or the scheduler that a pilot runs under, sends SIGTERM to every process in no
 * particular order. A job may save its work and exit with 0 before any of rota's daemons has been signalled.
 * So where there is a sign of a shutdown, the shepherd waits briefly before it decides that the job ended by
 * itself. Runs that show no such sign do not wait. */
#pragma once

#include "model/job.h"
#include "node/common/processes.h"

#include <signal.h>

/* The signs of a shutdown that a shepherd has seen. A zeroed struct has seen none. */
struct shutdown_watch {
    struct maybe other_signal_ms, sigterm_ms; /* When the shepherd itself last got such a signal. */
    bool could_survive_sigterm; /* Whether the run could survive SIGTERM when the shepherd's came. */
    bool agent_has_gone;        /* The agent has been absent at some time since that SIGTERM. */
    struct maybe wait_until_ms; /* Set once the run has ended, if the cause is in doubt. */
};

/* What is known of a script that has just ended. */
struct script_end {
    struct process process;
    struct outcome outcome;
    int64_t ran_ms;
    bool job_catches_sigterm; /* Some process of the job had a handler for SIGTERM. */
    bool left_processes;
};

enum shutdown_verdict {
    SHUTDOWN_NO,
    SHUTDOWN_UNKNOWN, /* Ask again after any event, and at wait_until_ms. */
    SHUTDOWN_YES,
};

/* `could_survive` says whether a process of the run has a handler for SIGTERM, or ignores it. */
void shutdown_note_sigterm(struct shutdown_watch *watch, bool could_survive, int64_t now_ms);
/* Call this function when a run ends although nothing has stopped it. `script` is NULL for a step. */
void shutdown_note_end(struct shutdown_watch *watch, const struct script_end *script, int64_t now_ms);
/* `has_notice` says that the agent has announced that the node is going. */
enum shutdown_verdict shutdown_judge(const struct shutdown_watch *watch, bool has_notice, int64_t now_ms);
