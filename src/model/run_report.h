/* run_report.h: defines what the controller and a node tell each other about one attempt. Every message is
 * safe to repeat.
 *
 * Times are durations rather than dates, because the two machines' clocks need not agree. */
#pragma once

#include "model/job_command.h"

struct run_id {
    uint64_t job; /* Each task of an array has an id of its own. */
    uint32_t attempt;
    struct maybe step; /* If this is unset, the id means the whole attempt, including its steps. */
};

/* The state that an attempt should be in. Each message replaces the one before, except that a stop is never
 * taken back. */
struct desired_state {
    struct run_id run;
    uint64_t epoch; /* The epoch of the controller that sent the message. */
    enum stop_cause stop;
    bool suspended;
    /* The total time that the attempt may run. The node counts it from the start, and leaves out
     * suspensions. */
    struct maybe time_limit_ms;
    struct bytes key; /* For a whole attempt, this is the key from which the keys of its steps are derived. */
    /* What the attempt holds on this node after a change of size. Until such a change, both are 0. */
    uint32_t cpus;
    uint64_t memory_bytes;
    /* If the node allocation reserves no memory, this is what its partition and quotas allow it. */
    struct memory_limit memory_cap;
    bool awaits_prolog; /* Nothing of the attempt may start until the PrologSlurmctld has succeeded. */
};

struct run_signal {
    struct run_id run;
    uint64_t epoch;
    uint32_t signal;
    enum signal_scope scope;
    /* If this is set, the message is a notice that one of the attempt's nodes is going away. The attempt gets
     * its own warning signal, and has at most this long to act on it. The attempt then counts as lost with
     * its node, however it ends. */
    struct maybe grace_s;
    /* If either of these two is set, the signal is 0. This line goes to the errors of the script or the step.
     */
    const char *message;
    struct maybe step_limit_s; /* The step's new time limit, which may be DURATION_UNLIMITED. */
};

/* A node sends this report once none of the run's processes is left on the node. */
struct run_exit {
    struct run_id run;
    uint64_t epoch;       /* The epoch in which the run was launched. */
    enum stop_cause stop; /* What ended the script, if it did not end by itself. */
    struct outcome outcome;
    int64_t ended_ago_ms;
    const char *node_fault; /* Why the node should take no more jobs, such as a Prolog that failed. */
    const struct usage_series *series; /* NULL for a run of under a second. */
    bool prolog_failed; /* The node's fault is a failed Prolog, which the job itself may have caused. */
};

/* What a job's script, or one of its steps, used over time on one node. */
struct run_series {
    struct run_id run;
    const struct usage_series *series;
};

struct array_bounds {
    uint32_t count, first, last, step;
};

typedef VECTOR(struct run_id) run_id_vector;

/* Returns all zeros for an empty set. */
struct array_bounds array_bounds_of(const struct ranges *indices);

extern const struct record_type run_id_type, desired_state_type, run_signal_type, run_exit_type,
    array_bounds_type;
