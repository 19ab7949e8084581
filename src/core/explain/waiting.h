/* waiting.h: why a pending job has not started. core_gather_waiting_facts supplies the facts. */
#pragma once

#include "core/explain/change.h"
#include "core/explain/findings.h"
#include "core/explain/pool_state.h"
#include "model/job.h"
#include "model/partition.h"
#include "model/quota.h"
#include "model/reservation.h"

/* What keeps a job off a node. A node counts under the first of the lasting ones that applies, or else under
 * each of the rest that does. */
enum obstacle {
    OBSTACLE_NODE_LIST,
    OBSTACLE_FEATURES,
    OBSTACLE_TOO_SMALL,
    OBSTACLE_DOWN,
    OBSTACLE_DRAINED,
    OBSTACLE_SILENT,
    OBSTACLE_ABSENT, /* Its pool has not started it, or is giving it back. */
    /* These pass as other jobs end. */
    OBSTACLE_RESERVED,
    OBSTACLE_OCCUPIED, /* It wants whole nodes. */
    OBSTACLE_CPUS,
    OBSTACLE_MEMORY,
    OBSTACLE_GPUS,
    OBSTACLE_GRES,
};

#define OBSTACLE_COUNT (OBSTACLE_GRES + 1)

struct ruled_out {
    string_vector nodes;
    uint64_t most_free; /* Of CPUs, bytes or GPUs, on any one of them. */
    const char *note;   /* An operator's reason, or a reservation's name, from one of them. */
};

/* A running job that holds what the waiting one lacks. */
struct blocker {
    const struct job *job;
    string_vector nodes;
    uint64_t cpus, memory_bytes, gpus; /* On those nodes. */
    struct maybe ends_in_ms;           /* At the latest. */
};

/* The job's prospects in one of its partitions. */
struct capacity_facts {
    const char *partition;
    enum partition_state state;
    const char *unsatisfiable; /* Why it could never run there. The rest is empty if this is set. */
    uint32_t node_count, nodes_wanted;
    uint64_t cpus, memory_bytes, gpus; /* What it needs on each node. */
    bool whole_nodes;
    bool fits_when_idle, fits_now;
    struct ruled_out ruled_out[OBSTACLE_COUNT];
    VECTOR(struct blocker) blockers; /* Those that end soonest come first. */
    size_t ahead_count;              /* Jobs before it in line. */
    job_vector ahead;                /* The first few. */
};

struct license_facts {
    const char *name;
    uint64_t wanted, free, total;
    size_t holder_count;
    job_vector holders; /* The first few. */
};

struct waiting_facts {
    const struct job *job;
    int64_t now_ms;
    uint32_t running_siblings;             /* Tasks of its array. */
    VECTOR(struct license_facts) licenses; /* Those of which too few are free. */
    breach_vector breaches;                /* Every quota that it would exceed. */
    VECTOR(struct capacity_facts) capacities;
    VECTOR(struct change) changes; /* The smallest first. */
    struct maybe expected_start_ms;
    const struct reservation
        *reservation;      /* Its own, or else the first that it would run into. May be NULL. */
    job_vector preempting; /* Jobs that are making way for it. */
    pool_facts_vector pools;
    /* Why the rules of access would refuse the job if it were submitted now, with the cure. May be NULL. */
    const char *refusal;
};

/* A job's own hold and start time. These go before its dependencies, and the rest after. */
void waiting_explain_holds(struct findings *findings, const struct job *job, int64_t now_ms);
void waiting_explain_queue(struct findings *findings, const struct waiting_facts *facts);
