/* confine_messages.h: how an agent tells a shepherd to confine a job. */
#pragma once

#include "model/memory_use.h"
#include "model/usage.h"

/* A folder in each cgroup hierarchy that is in use, or NULL. */
struct cgroup_paths {
    const char *unified;
    const char *memory, *devices;                         /* Of v1. */
    bool unified_memory, unified_cpuset, unified_devices; /* What v2 may be used for. */
};

/* One CPU as the controller counts them: a core, or one of its threads where the node is declared so. */
struct cpu_unit {
    uint32_t socket, numa_node, core;
    u32_vector threads; /* The kernel's numbers. */
};

typedef VECTOR(struct cpu_unit) cpu_unit_vector;

struct gpu_device {
    struct maybe number; /* As the controller counts them. Unset: it is not rota's to give. */
    uint32_t minor;      /* Of its device file. */
    const char *model;
    uint64_t memory_bytes;
};

typedef VECTOR(struct gpu_device) gpu_device_vector;

struct confine_plan {
    struct cgroup_paths parents;      /* The job's groups are made in these. */
    uint64_t memory_bytes;            /* What it has reserved, or 0. */
    cpu_unit_vector cpus;             /* With only the threads that it is to use. Empty: it is not bound. */
    bool simulated;                   /* The topology is not this machine's, so the kernel is not told. */
    bool borrows;                     /* It may use the node's idle CPUs too. */
    u32_vector loan;                  /* Their threads, for now. */
    gpu_device_vector devices;        /* All that the node has, in the driver's order. */
    u32_vector gpus;                  /* The numbers of the job's. */
    uint32_t node_jobs;               /* About how many run on the node. They share the time for sampling. */
    struct memory_limit memory_limit; /* For a job that has reserved none. */
};

struct gpu_reading {
    uint32_t number, busy_percent;
    uint64_t memory_bytes;
};

typedef VECTOR(struct gpu_reading) gpu_reading_vector;

struct confine_update {
    bool has_loan;
    u32_vector loan;
    gpu_reading_vector gpus;
    uint32_t node_jobs; /* 0: no news. */
    bool resized;       /* The next two replace the plan's. */
    cpu_unit_vector cpus;
    uint64_t memory_bytes;
    struct memory_limit memory_limit; /* Replaces the plan's, unless its bytes are 0. */
    bool wants_memory_use;            /* The agent is new, and may have missed a report. */
};

/* What the next agent must know of a running job. */
struct confine_claim {
    uint64_t job;
    uint32_t attempt;
    u32_vector threads, gpus;
    bool borrows, suspended;
    uint64_t memory_bytes; /* What it has reserved. The rest is for a job that has reserved none. */
    uint64_t used_memory_bytes;
    struct memory_limit memory_cap;   /* The controller's. */
    struct memory_limit memory_limit; /* What its shepherd was last told. */
};

struct confine_ledger {
    VECTOR(struct confine_claim) claims;
};

extern const struct record_type cgroup_paths_type, cpu_unit_type, gpu_device_type, confine_plan_type,
    gpu_reading_type, confine_update_type, confine_claim_type, confine_ledger_type;
