/* confine_messages.h: how an agent tells a shepherd to confine a job. */
#pragma once

#include "model/gpu.h"
#include "model/memory_use.h"
#include "model/usage.h"

/* There is one path for each cgroup hierarchy. A path is NULL if its hierarchy is not in use. */
struct cgroup_paths {
    const char *unified;
    const char *memory, *devices; /* These two are cgroup v1 hierarchies. */
    /* These say what the unified (v2) hierarchy may be used for. */
    bool unified_memory, unified_cpuset, unified_devices;
};

/* A CPU unit is one CPU as the controller counts them. It is a core, or a single thread if the node is
 * declared that way. */
struct cpu_unit {
    uint32_t socket, numa_node, core;
    u32_vector threads; /* The threads are numbered as the kernel numbers them. */
};

typedef VECTOR(struct cpu_unit) cpu_unit_vector;

struct gpu_device {
    /* The controller's number for the GPU. It is unset for a GPU that rota may not allocate. */
    struct maybe number;
    uint32_t minor; /* The minor number of the GPU's device file. */
    const char *model;
    uint64_t memory_bytes;
    const char *uuid;
    enum gpu_vendor vendor;
    const char *parent; /* For a MIG instance, the UUID of the whole GPU. */
    /* The device numbers of the files that a job must open to use the GPU. Instances share some of theirs. */
    u64_vector files;
    /* The runtime does not count GPUs in the order of the plan, so only the UUID is sure to name this one. */
    bool needs_uuid;
    struct maybe numa_node;
    const char *sysfs_folder; /* The PCI device's folder, for a GPU of AMD or Intel. */
    uint32_t kfd_id; /* The id by which AMD's compute driver names the GPU in each process's files. */
};

typedef VECTOR(struct gpu_device) gpu_device_vector;

struct confine_plan {
    struct cgroup_paths parents; /* The job's cgroups are made below these. */
    uint64_t memory_bytes;       /* The memory that the job has reserved, or 0. */
    /* Each CPU lists only the threads that the job is to use. If there are no CPUs, the job is not bound. */
    cpu_unit_vector cpus;
    bool simulated;  /* The topology is not this machine's, so the binding is not given to the kernel. */
    bool borrows;    /* The job may use the node's idle CPUs too. */
    u32_vector loan; /* The threads of the idle CPUs that are lent to the job at present. */
    gpu_device_vector devices; /* All of the node's GPUs, in the driver's order. */
    u32_vector gpus;           /* The numbers of the job's GPUs. */
    /* Roughly how many jobs run on the node. They divide the time for sampling among them. */
    uint32_t node_jobs;
    struct memory_limit memory_limit; /* This limit applies to a job that has reserved no memory. */
    uint64_t gpu_share_bytes;         /* The job's part of each GPU's memory, or 0 if it has whole GPUs. */
};

struct gpu_process {
    uint32_t pid; /* The id as the driver gives it, which is not the agent's inside a pid namespace. */
    uint64_t memory_bytes;
    uint32_t busy_percent;
};

typedef VECTOR(struct gpu_process) gpu_process_vector;

/* A reading holds the latest figures of one GPU. They are measured at different intervals, and each is the
 * average since it was last measured. Times are on the steady clock, and 0 means never. */
struct gpu_reading {
    uint32_t number;
    uint32_t busy_percent; /* The whole GPU's. It is 0 unless it was needed in place of each process's. */
    uint64_t memory_bytes; /* This member is no longer set. */
    gpu_process_vector processes;
    int64_t listed_ms;     /* When the reading was made. */
    int64_t busy_ms;       /* When the busy percentages were measured. */
    bool has_process_busy; /* Without this, only the whole GPU's percentage is known. */
    int64_t activity_ms;   /* When the figures below were measured. They cover the whole GPU. */
    struct maybe sm_percent, tensor_percent, power_mw;
    int64_t activity_since_ms; /* The start of the time that those three figures cover. */
    uint32_t power_limit_mw;   /* 0 if the limit is not known. */
};

typedef VECTOR(struct gpu_reading) gpu_reading_vector;

struct confine_update {
    bool has_loan;
    u32_vector loan;
    gpu_reading_vector gpus;
    uint32_t node_jobs; /* 0 means that the count has not changed. */
    bool resized;       /* If this is set, `cpus` and `memory_bytes` replace those of the plan. */
    cpu_unit_vector cpus;
    uint64_t memory_bytes;
    struct memory_limit memory_limit; /* This replaces the plan's limit, unless its bytes are 0. */
    bool wants_memory_use; /* The agent has just started, and may have missed the shepherd's last report. */
};

/* A claim holds what a restarted agent must know about a running job. */
struct confine_claim {
    uint64_t job;
    uint32_t attempt;
    u32_vector threads, gpus;
    bool borrows, suspended;
    /* The memory that the job has reserved. The next three members apply only to a job that has reserved
     * none. */
    uint64_t memory_bytes;
    uint64_t used_memory_bytes;
    struct memory_limit memory_cap;   /* The cap that the controller has set. */
    struct memory_limit memory_limit; /* The limit that the job's shepherd was last sent. */
    string_vector gpu_uuids;          /* This list runs parallel to `gpus`. It is empty for stand-ins. */
    u32_vector cpu_ids; /* The numbers that stand for the CPUs of a job that is not bound, once they are asked
                           for. */
};

struct confine_claims {
    VECTOR(struct confine_claim) claims;
};

extern const struct record_type cgroup_paths_type, cpu_unit_type, gpu_device_type, confine_plan_type,
    gpu_process_type, gpu_reading_type, confine_update_type, confine_claim_type, confine_claims_type;
