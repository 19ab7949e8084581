/* meter.h: measures what a run has used, from its samples, its reaped children and its cgroups.
 *
 * No one source is complete. Reaping gives exact sums, but only at the end, and gives the peaks only of
 * single processes. Samples add processes up, but miss whatever is brief. The kernel's peak misses nothing,
 * but includes file cache. */
#pragma once

#include "model/usage.h"
#include "node/confine/cgroup.h"
#include "node/confine/process_tree.h"

#include <sys/resource.h>

struct task_counters {
    uint64_t cpu_us, read_bytes, write_bytes, major_faults;
};

struct meter_task {
    pid_t pid;
    uint32_t rank;
    uint64_t rss_bytes, vm_bytes; /* The task's peaks. */
    uint64_t sampled_rss_bytes, sampled_vm_bytes;
    /* These count only if the run has several tasks. `used` is the most that the other two have added up to.
     */
    struct task_counters reaped, living, used;
};

struct meter {
    const struct cgroup *group;
    int64_t start_ms;
    struct usage usage; /* The usage so far. */
    struct usage_series series;
    /* `tree` is the latest process tree. Percentages of CPU time are measured since `earlier_tree`. */
    struct process_tree tree, earlier_tree;
    bool is_stale;         /* A child has started or ended since `tree` was taken. */
    uint64_t memory_bytes; /* The memory use at the latest sample. */
    uint64_t gpu_memory_bytes;

    u32_vector exempt;
    VECTOR(struct meter_task) tasks;
    struct task_spread spread; /* A step's `usage` points here. */
    struct usage reaped;
    /* After a vfork, a peak up to `inherited_bytes` may be the shepherd's. Such a peak only bounds the task's
     * own, and is kept in `rss_bound_bytes`. */
    uint64_t inherited_bytes, rss_bound_bytes;
    struct io_counts io_before, exempt_io; /* The I/O of children that are not part of the run. */
    uint64_t interval_memory_bytes;        /* The highest memory use since the last point of the series. */
    uint64_t max_cache_bytes, sampled_io_wait_us;
    uint64_t seen_run_ns, seen_wait_ns; /* The sums over the threads that were alive to be read. */
    uint64_t demanded_ns;
    double weighted_demand; /* The sum over all samples of the busy threads times their CPU demand. */
};

/* `group` must outlive the meter. */
void meter_open(struct meter *meter, const struct cgroup *group);
/* Call this function before the first sample. It may be called again. */
void meter_start_clock(struct meter *meter, int64_t now_ms);
void meter_add_task(struct meter *meter, pid_t pid, uint32_t rank);
void meter_exempt(struct meter *meter, pid_t child);
/* Reaps a child that has ended, and counts what it used. */
void meter_reap(struct meter *meter, pid_t child, int *status);
/* If no process has run since the last sample, call meter_reuse_sample instead of taking a new sample. */
bool meter_has_changed(const struct meter *meter);
void meter_reuse_sample(struct meter *meter);
void meter_sample(struct meter *meter, struct process_tree tree); /* Takes the process tree. */
void meter_add_point(struct meter *meter, int64_t now_ms);
/* Brings `usage` up to date with what only the cgroups and the reaped children know. A cgroup that has had
 * steps in it is not the run's alone, so its times are left out unless `group_is_own`. */
void meter_settle(struct meter *meter, bool group_is_own);
void meter_free(struct meter *meter);
