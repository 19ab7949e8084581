/* partition.h: defines a partition, which is a named set of nodes with limits and defaults for the jobs that
 * use it. */
#pragma once

#include "model/preempt_mode.h"
#include "model/resources.h"

enum partition_state {
    PARTITION_UP = 0,
    PARTITION_DOWN = 1,     /* The partition accepts jobs, but starts none. */
    PARTITION_DRAIN = 2,    /* The partition starts its queued jobs, but accepts no more. */
    PARTITION_INACTIVE = 3, /* The partition neither accepts nor starts jobs. */
};

struct partition {
    const char *name;
    const char *nodes; /* A host list or ALL, or NULL for no nodes. */
    enum partition_state state;
    bool is_default, hidden, root_only;
    bool exclusive; /* Every job gets whole nodes. */
    uint32_t tier;  /* Jobs of a higher tier go first. */

    /* A limit that is unset does not apply. */
    struct maybe max_time_s;
    uint32_t min_nodes;
    struct maybe max_nodes;
    struct maybe max_cpus_per_node; /* This limits all of the partition's jobs on a node together. */
    struct maybe max_memory_per_node_bytes, max_memory_per_cpu_bytes;

    struct maybe default_time_s; /* If this is unset, the default is the longest time allowed. */
    struct memory_request default_memory;
    struct maybe default_memory_per_gpu_bytes;
    uint32_t default_cpus_per_gpu;

    /* These are comma-separated lists. NULL means no restriction. */
    const char *allow_groups, *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
    u32_vector allow_gids; /* The ids of the groups in `allow_groups`. */

    /* The quotas of this QOS apply to all of the partition's jobs, besides those of each job's own QOS. May
     * be NULL. */
    const char *qos;
    enum preempt_mode preempt_mode; /* What happens to the partition's jobs when they are preempted. */
    uint32_t grace_s;
    bool lends_cpus;             /* The partition's jobs may also use cores that no job holds. */
    const char *billing_weights; /* TRESBillingWeights, as billing.h reads it. May be NULL. */
};

typedef VECTOR(struct partition) partition_vector;

enum partition_verb {
    PARTITION_UPDATE = 0,
    PARTITION_CREATE = 1,
    PARTITION_DELETE = 2,
};

/* A change from scontrol, which overrides the configuration until the next reconfiguration. */
struct partition_command {
    const char *name;
    string_vector settings; /* Each is a KEY=VALUE, as on a PartitionName line. */
    enum partition_verb verb;
    /* The core records here what the file declared under this name, or NULL if it declared nothing. */
    const struct partition *declared;
};

extern const struct record_type partition_type, partition_command_type;

const char *partition_state_name(enum partition_state state); /* Returns a name such as "UP". */
