/* usage.h: defines what a run has used: in total, over time, and at this moment.
 *
 * A run is a job's script, or one of its steps, on one node. A run's figures cover only its own processes, so
 * the figures of several runs can be added up. The exceptions are a job's memory peaks, OOM kills and GPUs,
 * which include those of its steps. */
#pragma once

#include "base/record.h"
#include "model/task_spread.h"

/* The source says how far the figures can be trusted. The best sources come first. */
enum usage_source {
    USAGE_NONE = 0,
    USAGE_CGROUP_V2 = 1,
    USAGE_CGROUP_V1 = 2,
    /* There is no memory cgroup. Sampling sees no file cache, and misses a spike of several processes between
     * two samples. */
    USAGE_SAMPLED = 3,
};

/* The first process that was killed for memory. Any part may be unknown, and is then NULL or 0. */
struct oom_victim {
    const char *command;
    uint32_t pid;
    uint64_t rss_bytes;
};

/* What limits a run's memory on a node. The kind is stored, so its numbers must never change. */
enum memory_limit_kind {
    MEMORY_LIMIT_REQUEST = 0,
    /* The limit is what other jobs leave free. This kind and the next two apply to jobs that reserve no
     * memory. */
    MEMORY_LIMIT_UNRESERVED = 1,
    MEMORY_LIMIT_PARTITION = 2, /* The limit is MaxMemPerNode or MaxMemPerCPU. */
    MEMORY_LIMIT_QUOTA = 3,
    /* The machine, or a cgroup around the whole node, ran out. This limit has no figure. */
    MEMORY_LIMIT_MACHINE = 4,
};

struct memory_limit {
    enum memory_limit_kind kind;
    uint64_t bytes; /* 0 if there is no limit, or if it is not known. */
};

/* How a run came to be short of GPU memory. The kind is stored, so its numbers must never change. */
enum gpu_shortage_kind {
    GPU_SHORTAGE_NONE = 0,
    GPU_SHORTAGE_PASSED_SHARE = 1, /* The run was killed for holding more than its share of a GPU's memory. */
    /* The job failed, and its last output says so. The output is read only for a job with --retry. */
    GPU_SHORTAGE_REPORTED = 2,
};

struct gpu_shortage {
    enum gpu_shortage_kind kind;
    uint64_t used_bytes, limit_bytes; /* The limit is the job's share, or else the GPU's size. */
    bool was_crowded_out;             /* Other processes held memory that the job could have used. */
};

struct usage {
    enum usage_source source;

    uint64_t user_us, system_us;
    uint64_t cpu_wait_us; /* The time that threads spent waiting for a CPU, added up over the threads. */
    /* The time for which all of the run's runnable threads waited, because others had its CPUs. This is 0
     * without cgroup v2. */
    uint64_t cpu_denied_us;
    uint32_t processes, threads; /* The most that existed at once. */
    /* How many threads usually ran or waited for a CPU, at the times when any did. */
    uint32_t busy_threads;
    uint32_t cores, hardware_threads; /* What the run was bound to, or 0 if it was not bound. */

    uint64_t memory_peak_bytes; /* The peak of all processes together, without file cache. */
    /* The peak with file cache, which is never lower than the peak without. */
    uint64_t memory_with_cache_bytes;
    uint64_t node_memory_peak_bytes; /* `memory_peak_bytes` on the node where it was largest. */
    uint32_t oom_kills;
    struct oom_victim oom_victim;

    /* These are counted as in Slurm: a task includes its descendants, and a script is one task. */
    uint32_t tasks;
    uint64_t max_rss_bytes, max_vm_bytes; /* These are the peaks of the largest task. */
    uint32_t max_rss_task;                /* The rank of that task. */
    uint64_t task_rss_bytes;              /* The sum of the tasks' peaks, from which an average is made. */
    uint64_t major_faults;

    uint64_t read_bytes, write_bytes; /* These count system calls, so they include pipes and cache hits. */
    uint64_t disk_read_bytes, disk_write_bytes; /* These count only block devices. */
    /* The time for which I/O held up all of the run's threads. */
    uint64_t io_wait_us;

    uint32_t gpus; /* How many GPUs could be measured. The next four figures are added up over those GPUs. */
    uint64_t gpu_busy_ms, gpu_watched_ms;
    uint64_t gpu_memory_peak_bytes, gpu_memory_size_bytes;

    struct memory_limit oom_limit; /* The limit for which the first process was killed. */
    /* How long the run was frozen because its node's lease had run out. For several nodes, this is the
     * longest time on any of them. */
    uint64_t frozen_ms;

    /* These figures are added up over the GPUs too. `struct gpu_use` explains them. */
    uint64_t gpu_unknown_ms;
    uint64_t gpu_activity_ms, gpu_sm_ms, gpu_tensor_ms;
    uint64_t gpu_energy_ms, gpu_energy_mj;
    struct gpu_shortage gpu_shortage;
    uint64_t gpu_idle_warning_ms; /* How long the GPUs had been idle when IdleGpuTime warned the job, or 0. */
    /* How long the run had done no work, at present or when it was told to stop. A job's figure leaves out
     * its steps. For several nodes, this is the shortest time on any of them. */
    uint64_t idle_ms;
    /* Where the idle processes were waiting on one node, with a line for each place. May be NULL. */
    const char *waits;
    bool lost_python_output; /* Python was stopped while it was buffering its output. */
    /* Only a step has this, and it is not stored for a single task. The functions below that add usages up
     * leave it as it is. */
    const struct task_spread *task_spread;
};

/* A point's counters run from the start of the run. Its memory is the most that was seen since the previous
 * point. A step's points leave memory and GPUs to the job's points, so that the series of a job's runs can be
 * added up. */
struct usage_point {
    uint64_t at_ms; /* The time since the start of the run. */
    uint64_t cpu_ms, cpu_wait_ms;
    uint64_t read_bytes, write_bytes;
    uint64_t gpu_busy_ms;
    uint64_t memory_bytes, gpu_memory_bytes;
};

/* The process outside a job that held the most of a GPU's memory. */
struct gpu_holder {
    uint32_t pid, uid;
    uint64_t job; /* 0 if the process is not known to belong to a job. */
    uint64_t memory_bytes;
};

/* What a job's own processes did on one GPU. Each amount comes with the time over which it was measured. */
struct gpu_use {
    const char *node;
    uint32_t index; /* The GPU's number on the node. */
    const char *uuid, *model;
    uint64_t memory_size_bytes;
    uint64_t share_bytes; /* The job's part of the memory, or 0 if the job has the whole GPU. */
    uint64_t memory_peak_bytes;

    uint64_t watched_ms, busy_ms;
    uint64_t startup_ms; /* The part of `watched_ms` before the job's first work on this GPU. */
    uint64_t unknown_ms; /* The time in which the job's processes could not be told from others. */
    /* The driver gives activity and energy only for a whole GPU, so they are left out while others use it. */
    uint64_t activity_ms, sm_ms, tensor_ms;
    uint64_t energy_ms, energy_mj;

    struct maybe rank; /* The rank of the job's largest process on this GPU, if its environment gives one. */
    /* What other processes held when the memory was fullest near the end of the job's work, and the largest
     * of them. */
    uint64_t others_memory_bytes;
    struct gpu_holder holder;
    uint32_t power_limit_mw; /* 0 if the limit is not known. */
};

typedef VECTOR(struct gpu_use) gpu_use_vector;

#define USAGE_SERIES_MAX_POINTS 128

/* A series has its points in order of time. It is empty for a run of under a second. */
struct usage_series {
    /* The run's start, counted from the job's start on that node. It is 0 except for a step. */
    int64_t start_ms;
    VECTOR(struct usage_point) points;
    /* Each GPU is kept here and not in `struct usage`, so that a job's record stays small. A step has none.
     */
    gpu_use_vector gpus;
};

/* The percentages in a snapshot cover the time since the previous snapshot, or since the last sample. */
struct cpu_load {
    uint32_t thread, core; /* The kernel's number for the thread, and the core's index on the node. */
    uint32_t busy_percent; /* How busy the thread was with this run's work. */
};

struct process_load {
    uint32_t pid, parent;
    uint32_t depth; /* The depth in the process tree, from 0. */
    uint32_t state; /* The kernel's letter for the state, such as 'R'. */
    uint32_t threads, busy_percent;
    uint64_t cpu_us, rss_bytes;
    const char *command; /* The command with its arguments, cut short. It may hold any byte. */
};

struct gpu_load {
    uint32_t index; /* The GPU's number on the node. */
    const char *model;
    uint32_t busy_percent;
    uint64_t memory_bytes, memory_size_bytes;
    bool is_unknown; /* The run's processes cannot be told from others, so nothing is credited. */
    struct maybe sm_percent, tensor_percent, power_mw;
};

#define USAGE_SNAPSHOT_MAX_PROCESSES 512

/* A snapshot describes a run that has not ended. */
struct usage_snapshot {
    struct maybe step; /* Unset for the script. */
    int64_t elapsed_ms;
    struct usage usage; /* The usage so far. */
    struct usage_series series;
    uint64_t memory_bytes;        /* The memory in use now, without file cache. */
    VECTOR(struct cpu_load) cpus; /* The CPUs that the run is bound to, and any others that it ran on. */
    VECTOR(struct process_load) processes; /* Each process comes before its children. */
    VECTOR(struct gpu_load) gpus;
};

typedef VECTOR(struct usage_snapshot) usage_snapshot_vector;

extern const struct record_type oom_victim_type, memory_limit_type, usage_type, usage_point_type,
    usage_series_type, cpu_load_type, process_load_type, gpu_load_type, usage_snapshot_type,
    gpu_shortage_type, gpu_holder_type, gpu_use_type;

/* Returns the lower of two limits. */
struct memory_limit memory_limit_tighter(struct memory_limit a, struct memory_limit b);

uint64_t usage_cpu_us(const struct usage *usage);
/* Returns whether a GPU memory peak of 0 only means that the driver gave none. */
bool usage_lacks_gpu_memory(const struct usage *usage);
/* Adds the usage of another node of the same job or step. After this function or the next, `total` may borrow
 * the OOM victim's name from `part`. */
void usage_add_node(struct usage *total, const struct usage *part);
/* Adds the usage of one of a job's steps to the job's. Counters are added up, and of two peaks the higher is
 * kept. */
void usage_add_step(struct usage *total, const struct usage *part);

/* Returns whether other processes held enough of the job's memory on the GPU to explain a lack of it. */
bool gpu_use_was_crowded_out(const struct gpu_use *gpu);
/* Adds one GPU's figures to those of its run. */
void usage_add_gpu(struct usage *total, const struct gpu_use *gpu);

/* Appends a point to a series whose points are on the heap. A full series is first thinned to half its
 * points. */
void usage_series_append(struct usage_series *series, struct usage_point point);
/* Adds up the series of any runs of one job. The result counts from the job's start, and has a bounded size
 * like any other series. */
struct usage_series usage_series_merge(struct arena *arena, const struct usage_series *parts, size_t count);
