/* partition.h: a named set of nodes, with limits and defaults for the jobs that use it. */
#pragma once

#include "model/preempt_mode.h"
#include "model/resources.h"

enum partition_state {
    PARTITION_UP = 0,
    PARTITION_DOWN = 1,     /* It takes jobs, and starts none. */
    PARTITION_DRAIN = 2,    /* It starts jobs, and takes none. */
    PARTITION_INACTIVE = 3, /* Neither. */
};

struct partition {
    const char *name;
    const char *nodes; /* A host list, or ALL. NULL: none. */
    enum partition_state state;
    bool is_default, hidden, root_only;
    bool exclusive; /* Every job gets whole nodes. */
    uint32_t tier;  /* Jobs of a higher tier go first. */

    /* Unset: no limit. */
    struct maybe max_time_s;
    uint32_t min_nodes;
    struct maybe max_nodes;
    struct maybe max_cpus_per_node; /* For all of the partition's jobs on a node together. */
    struct maybe max_memory_per_node_bytes, max_memory_per_cpu_bytes;

    struct maybe default_time_s; /* Unset: the longest allowed. */
    struct memory_request default_memory;
    struct maybe default_memory_per_gpu_bytes;
    uint32_t default_cpus_per_gpu;

    /* Lists with commas. NULL: no restriction. */
    const char *allow_groups, *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
    u32_vector allow_gids; /* `allow_groups`, looked up. */

    const char *qos; /* Its quotas hold for all of the partition's jobs, beside their own. May be NULL. */
    enum preempt_mode preempt_mode; /* For its jobs, when they make way. */
    uint32_t grace_s;
    bool lends_cpus; /* Its jobs may spill onto cores that no job holds. */
};

typedef VECTOR(struct partition) partition_vector;

/* Settings that `scontrol update` lays over the configuration's, until the next reconfiguration. */
struct partition_command {
    const char *name;
    string_vector settings; /* KEY=VALUE, as on a PartitionName line. */
};

extern const struct record_type partition_type, partition_command_type;

const char *partition_state_name(enum partition_state state); /* "UP" */
