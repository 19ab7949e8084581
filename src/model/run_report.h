/* run_report.h: what the controller and a node tell each other about one attempt. All are safe to repeat.
 *
 * Times are lengths, never dates, because the two need not share a clock. */
#pragma once

#include "model/job_command.h"

struct run_id {
    uint64_t job; /* Each task of an array has an id of its own. */
    uint32_t attempt;
    struct maybe step; /* Unset: the attempt as a whole, which takes its steps with it. */
};

/* The state that an attempt should be in. The latest one says it all, and a stop is never taken back. */
struct desired_state {
    struct run_id run;
    uint64_t epoch; /* Of the controller that desired states it. */
    enum stop_cause stop;
    bool suspended;
    /* How much running time it may have in all, counted by the node from the start, without suspensions. */
    struct maybe time_limit_ms;
    struct bytes key; /* For an attempt as a whole: what the keys of its steps are derived from. */
    /* What it holds on this node, once it has changed size. Until then both are 0. */
    uint32_t cpus;
    uint64_t memory_bytes;
    struct memory_limit
        memory_cap; /* For a node allocation that reserves no memory: what its partition and quotas allow. */
};

struct run_signal {
    struct run_id run;
    uint64_t epoch;
    uint32_t signal;
    enum signal_scope scope;
    /* Makes it notice that one of the attempt's nodes is going. The attempt gets its own warning signal, has
     * at most this long to act on it, and counts as lost with its node however it ends. */
    struct maybe grace_s;
};

/* None of the attempt's processes is left on the node. */
struct run_exit {
    struct run_id run;
    uint64_t epoch;       /* Of the launch. */
    enum stop_cause stop; /* What ended the script, if it did not end by itself. */
    struct outcome outcome;
    int64_t ended_ago_ms;
    const char *node_fault; /* Why the node should take no more jobs, such as a Prolog that failed. */
    const struct usage_series *series; /* NULL for a run of under a second. */
    bool prolog_failed;                /* That is the fault, and the job may be its cause. */
};

/* What a job's script, or one of its steps, used over time on one node. */
struct run_series {
    struct run_id run;
    const struct usage_series *series;
};

struct array_shape {
    uint32_t count, first, last, step;
};

typedef VECTOR(struct run_id) run_id_vector;

extern const struct record_type run_id_type, desired_state_type, run_signal_type, run_exit_type,
    array_shape_type;
