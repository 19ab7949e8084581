/* usage.h: what a run has used: in all, over time, and just now.
 *
 * A run is a job's script, or one of its steps, on one node. Its figures cover its own processes, so that
 * runs add up. The exceptions: a job's memory peaks, OOM kills and GPUs take in its steps. */
#pragma once

#include "base/record.h"

/* How far the figures can be trusted, best first. */
enum usage_source {
    USAGE_NONE = 0,
    USAGE_CGROUP_V2 = 1,
    USAGE_CGROUP_V1 = 2,
    /* No memory cgroup. File cache is not seen, nor a spike of several processes between two samples. */
    USAGE_SAMPLED = 3,
};

/* The first process that was killed for memory. Any part may be unknown, and is then NULL or 0. */
struct oom_victim {
    const char *command;
    uint32_t pid;
    uint64_t rss_bytes;
};

/* What bounds a run's memory on a node. It is stored, so the numbers never change. */
enum memory_limit_kind {
    MEMORY_LIMIT_REQUEST = 0,
    MEMORY_LIMIT_UNRESERVED =
        1, /* What other jobs leave. This and the next two bind jobs that reserve none. */
    MEMORY_LIMIT_PARTITION = 2, /* MaxMemPerNode or MaxMemPerCPU. */
    MEMORY_LIMIT_QUOTA = 3,
    MEMORY_LIMIT_MACHINE = 4, /* The machine, or a cgroup around the whole node. It has no figure. */
};

struct memory_limit {
    enum memory_limit_kind kind;
    uint64_t bytes; /* 0: there is none, or it is not known. */
};

struct usage {
    enum usage_source source;

    uint64_t user_us, system_us;
    uint64_t cpu_wait_us; /* Ready to run with no CPU free, added up over threads. */
    /* The time for which all of its ready threads waited: others had its CPUs. 0 without cgroup v2. */
    uint64_t cpu_denied_us;
    uint32_t processes, threads;      /* The most at once. */
    uint32_t busy_threads;            /* How many usually ran or waited for a CPU, when any did. */
    uint32_t cores, hardware_threads; /* What it was bound to. 0: it was not bound. */

    uint64_t memory_peak_bytes;       /* All processes together, without file cache. */
    uint64_t memory_with_cache_bytes; /* Never the lesser of the two. */
    uint64_t node_memory_peak_bytes;  /* The first of those, on the node where it was largest. */
    uint32_t oom_kills;
    struct oom_victim oom_victim;

    /* As Slurm counts: a task takes in its descendants, and a script is one task. */
    uint32_t tasks;
    uint64_t max_rss_bytes, max_vm_bytes; /* Of the largest task. */
    uint32_t max_rss_task;                /* Its rank. */
    uint64_t task_rss_bytes;              /* The tasks' peaks added up, for an average. */
    uint64_t major_faults;

    uint64_t read_bytes, write_bytes;           /* Through system calls, so pipes and cache hits too. */
    uint64_t disk_read_bytes, disk_write_bytes; /* Of block devices. */
    uint64_t io_wait_us;                        /* The time for which I/O held up all of its threads. */

    uint32_t gpus; /* Those that could be measured. The rest is added up over them. */
    uint64_t gpu_busy_ms, gpu_watched_ms;
    uint64_t gpu_memory_peak_bytes, gpu_memory_size_bytes;

    struct memory_limit oom_limit; /* The one for which the first process was killed. */
    uint64_t frozen_ms;            /* Frozen because its node's lease had run out. The most on any node. */
};

/* The counters run from the start. Memory is the most that was seen since the point before. A step leaves
 * memory and GPUs to its job, so that the series of a job's runs add up. */
struct usage_point {
    uint64_t at_ms; /* Since the start. */
    uint64_t cpu_ms, cpu_wait_ms;
    uint64_t read_bytes, write_bytes;
    uint64_t gpu_busy_ms;
    uint64_t memory_bytes, gpu_memory_bytes;
};

#define USAGE_SERIES_MAX_POINTS 128

/* In the order of time. Empty for a run of under a second. */
struct usage_series {
    int64_t start_ms; /* Since the job's start on that node, so 0 but for a step. */
    VECTOR(struct usage_point) points;
};

/* The shares of time in a snapshot are since the one before, or since the last sample. */
struct cpu_load {
    uint32_t thread, core; /* The kernel's number, and the core's place on the node. */
    uint32_t busy_percent; /* With this run's work. */
};

struct process_load {
    uint32_t pid, parent;
    uint32_t depth; /* In the tree, from 0. */
    uint32_t state; /* The kernel's letter. */
    uint32_t threads, busy_percent;
    uint64_t cpu_us, rss_bytes;
    const char *command; /* With arguments, cut short. It may hold any byte. */
};

struct gpu_load {
    uint32_t index; /* On the node. */
    const char *model;
    uint32_t busy_percent;
    uint64_t memory_bytes, memory_size_bytes;
};

#define USAGE_SNAPSHOT_MAX_PROCESSES 512

/* A run that has not ended. */
struct usage_snapshot {
    struct maybe step; /* Unset: the script. */
    int64_t elapsed_ms;
    struct usage usage; /* So far. */
    struct usage_series series;
    uint64_t memory_bytes;                 /* Now, without file cache. */
    VECTOR(struct cpu_load) cpus;          /* Those that it is bound to, and any other that it ran on. */
    VECTOR(struct process_load) processes; /* Each before its children. */
    VECTOR(struct gpu_load) gpus;
};

typedef VECTOR(struct usage_snapshot) usage_snapshot_vector;

extern const struct record_type oom_victim_type, memory_limit_type, usage_type, usage_point_type,
    usage_series_type, cpu_load_type, process_load_type, gpu_load_type, usage_snapshot_type;

/* The lower of two limits. */
struct memory_limit memory_limit_tighter(struct memory_limit a, struct memory_limit b);

uint64_t usage_cpu_us(const struct usage *usage);
/* Adds another node of the same job or step. In both of these, `total` may borrow the victim's name. */
void usage_add_node(struct usage *total, const struct usage *part);
/* Adds one of a job's steps to the job: counters add up, and of two peaks the higher stands. */
void usage_add_step(struct usage *total, const struct usage *part);

/* Appends a point to a series on the heap. When that is full, it is first thinned to half. */
void usage_series_append(struct usage_series *series, struct usage_point point);
/* The sum of any runs of one job, from the job's start, and again of bounded size. */
struct usage_series usage_series_merge(struct arena *arena, const struct usage_series *parts, size_t count);
