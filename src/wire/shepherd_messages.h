/* shepherd_messages.h: the messages that an agent and a shepherd write in a spool record. A shepherd keeps
 * running through an upgrade, so the two may be of different releases. */
#pragma once

#include "model/run_report.h"

/* The agent writes this before it hands over the launch. */
struct run_assignment {
    struct run_id run;
    uint64_t epoch;
    const char *boot_id;
    int32_t shepherd_pid;
    /* An agent needs the key and the owner in order to admit the job's steps. */
    struct bytes key;
    uint32_t uid, gid;
    const char *cluster_id;
};

/* The shepherd writes this before it runs anything, and again at the end. It also sends the final one over
 * its socket. It sends one there for the end of each step too, and repeats those to every new agent until it
 * is passed a MSG_EXIT_ACK. */
struct run_progress {
    const struct run_exit *exit; /* This is NULL until the run has ended. */
    int64_t ended_ms;
    /* Until the run has ended, this is the TMPDIR that the agent must remove if the shepherd is killed. */
    const char *scratch;
    const char *private_folder; /* The agent must remove this too, if the shepherd is killed. */
    /* The shepherd will reuse or remove the run's empty cgroup. This is never written in the record. */
    bool keeps_cgroup;
};

/* The agent sends this to a shepherd, together with the connection of a caller who has proved that it has the
 * ticket's key. */
struct step_admission {
    struct bytes ticket;
};

extern const struct record_type run_assignment_type, run_progress_type, step_admission_type;
