/* shepherd_messages.h: what an agent and a shepherd write in a spool record. A shepherd outlives upgrades,
 * so the two may be of different releases. */
#pragma once

#include "model/run_report.h"

/* From the agent, before it hands over the launch. */
struct run_assignment {
    struct run_id run;
    uint64_t epoch;
    const char *boot_id;
    int32_t shepherd_pid;
    /* What an agent needs to let the job's steps in. */
    struct bytes key;
    uint32_t uid, gid;
    const char *cluster_id;
};

/* From the shepherd, before it runs anything and again at the end. The last also goes over its socket,
 * as does the end of each step, which it repeats to every new agent until it is passed a MSG_EXIT_ACK. */
struct run_progress {
    const struct run_exit *exit; /* NULL until the end. */
    int64_t ended_ms;
    const char *scratch; /* Until the end: the TMPDIR that the agent removes if the shepherd is killed. */
};

/* From the agent, with the connection of someone who has shown the ticket's key. */
struct step_admission {
    struct bytes ticket;
};

extern const struct record_type run_assignment_type, run_progress_type, step_admission_type;
