/* meter.h: what a run has used, from its samples, its reaped children and its cgroups.
 *
 * No source is whole. Reaping gives exact sums but only at the end, and the peak of single processes. Samples
 * add processes up, but miss what is brief. The kernel's peak misses nothing, but has file cache in it. */
#pragma once

#include "model/usage.h"
#include "node/confine/cgroup.h"
#include "node/confine/process_tree.h"

#include <sys/resource.h>

struct meter_task {
    pid_t pid;
    uint32_t rank;
    uint64_t rss_bytes, vm_bytes; /* Peaks. */
    uint64_t sampled_rss_bytes, sampled_vm_bytes;
};

struct meter {
    const struct cgroup *group;
    int64_t start_ms;
    struct usage usage; /* So far. */
    struct usage_series series;
    struct process_tree tree,
        earlier_tree;      /* The latest, and the one that node allocations of time are since. */
    bool is_stale;         /* A child has come or gone since the process tree. */
    uint64_t memory_bytes; /* At the latest sample. */
    uint64_t gpu_memory_bytes;

    u32_vector exempt;
    VECTOR(struct meter_task) tasks;
    struct usage reaped;
    struct io_counts io_before, exempt_io; /* Of children that are not the run's. */
    uint64_t interval_memory_bytes;        /* The most since the last point. */
    uint64_t max_cache_bytes, sampled_io_wait_us;
    uint64_t seen_run_ns, seen_wait_ns; /* Of the threads that were there to be asked. */
    uint64_t demanded_ns;
    double weighted_demand; /* The busy threads of each sample, times their time. */
};

/* `group` must outlive it. */
void meter_open(struct meter *meter, const struct cgroup *group);
void meter_start_clock(struct meter *meter, int64_t now_ms); /* Before anything else. It may be repeated. */
void meter_add_task(struct meter *meter, pid_t pid, uint32_t rank);
void meter_exempt(struct meter *meter, pid_t child);
/* Reaps a child that has ended, and counts it. */
void meter_reap(struct meter *meter, pid_t child, int *status);
/* If nothing has run since the last sample, meter_reuse_sample lets that one stand. */
bool meter_has_changed(const struct meter *meter);
void meter_reuse_sample(struct meter *meter);
void meter_sample(struct meter *meter, struct process_tree tree); /* Takes the process tree. */
void meter_add_point(struct meter *meter, int64_t now_ms);
/* Brings `usage` up to date with what only the cgroups and the reaped children know. A group that has had
 * steps in it is not the run's alone, so its times are left out. */
void meter_settle(struct meter *meter, bool group_is_own);
void meter_free(struct meter *meter);
