/* waiting.h: explains why a pending job has not started. core_gather_waiting_facts supplies the facts. */
#pragma once

#include "core/explain/closed_gpus.h"
#include "core/explain/findings.h"
#include "core/explain/pool_state.h"
#include "core/explain/suggestion.h"
#include "model/job.h"
#include "model/partition.h"
#include "model/quota.h"
#include "model/reservation.h"

/* An obstacle is what keeps a job off a node. A node is counted under the first obstacle that applies, up to
 * OBSTACLE_OCCUPIED. If none of those applies, the node is counted under every resource that it is short
 * of. */
enum obstacle {
    OBSTACLE_NODE_LIST,
    OBSTACLE_FEATURES,
    OBSTACLE_TOO_SMALL,
    OBSTACLE_DOWN,
    OBSTACLE_DRAINED,
    OBSTACLE_SILENT,
    OBSTACLE_ABSENT, /* The node's pool has not started it, or is stopping it. */
    /* The remaining obstacles go away as reservations and other jobs end. */
    OBSTACLE_RESERVED,
    OBSTACLE_OCCUPIED, /* The job needs whole nodes, and this node has other jobs. */
    OBSTACLE_CPUS,
    OBSTACLE_MEMORY,
    OBSTACLE_GPUS,
    OBSTACLE_GPU_SHARE,
    OBSTACLE_GRES,
};

#define OBSTACLE_COUNT (OBSTACLE_GRES + 1)

/* The nodes that one obstacle rules out. */
struct ruled_out {
    string_vector nodes;
    uint64_t max_free; /* The most CPUs, bytes or GPUs that are free on any one of the nodes. */
    const char *note;  /* An operator's reason or a reservation's name, from one of the nodes. */
};

/* A blocker is a running job that holds resources which the waiting job lacks. */
struct blocker {
    const struct job *job;
    string_vector nodes;
    uint64_t cpus, memory_bytes, gpus; /* What the blocker holds on those nodes. */
    bool shares_gpus;                  /* The blocker holds only a share of each of those GPUs. */
    struct maybe ends_in_ms;           /* The time left until the blocker's time limit. */
};

/* What one of the job's partitions could give the job. */
struct capacity_facts {
    const char *partition;
    enum partition_state state;
    /* Why the job could never run in the partition. If this is set, the members below are empty. */
    const char *unsatisfiable;
    uint32_t node_count, nodes_wanted;
    uint64_t cpus, memory_bytes, gpus; /* What the job needs on each node. */
    bool whole_nodes, shares_gpu;
    bool fits_when_idle, fits_now;
    /* These two are set only if the free nodes would do, but span more switches than the job accepts. */
    uint32_t max_switches;
    int64_t switch_wait_left_ms;
    struct ruled_out ruled_out[OBSTACLE_COUNT];
    closed_gpu_vector closed_gpus;   /* These are on the nodes that have too few GPUs free. */
    VECTOR(struct blocker) blockers; /* The blockers that end soonest come first. */
    size_t private_blocker_count;    /* These further blockers are hidden from the user who asks. */
    size_t ahead_count;              /* How many waiting jobs go before this job. */
    job_vector ahead;                /* The first few of those jobs. */
};

struct license_facts {
    const char *name;
    uint64_t wanted, free, total;
    size_t holder_count;
    job_vector holders; /* The first few of the jobs that hold the licence. */
};

struct waiting_facts {
    const struct job *job;
    int64_t now_ms;
    uint32_t running_siblings;             /* How many tasks of the job's array are running. */
    VECTOR(struct license_facts) licenses; /* The licences of which too few are free. */
    breach_vector breaches;                /* Every quota that the job would exceed. */
    VECTOR(struct capacity_facts) capacities;
    VECTOR(struct suggestion) changes; /* The changes that would let the job start, smallest first. */
    struct maybe expected_start_ms;
    /* The job's own reservation, or else the first that the job would run into. May be NULL. */
    const struct reservation *reservation;
    job_vector preempting;           /* The jobs that are being preempted for this job. */
    size_t private_preempting_count; /* These further jobs are hidden from the user who asks. */
    pool_facts_vector pools;
    /* Why the rules of access would refuse the job if it were submitted now, with the cure. May be NULL. */
    const char *refusal;
    /* The part of the job's heterogeneous job that is held, or waits for a dependency or a time. May be NULL.
     */
    const struct job *blocking_part;
};

/* Explains the job's own hold and begin time. These findings go before those about dependencies. */
void waiting_explain_holds(struct findings *findings, const struct job *job, int64_t now_ms);
/* Explains the limits, reservations, shortages and other jobs that keep the job waiting. */
void waiting_explain_queue(struct findings *findings, const struct waiting_facts *facts);
