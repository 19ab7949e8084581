/* tally.h: what a run has used, from its samples, its reaped children and its cgroups.
 *
 * No source is whole. Reaping gives exact sums but only at the end, and the peak of single processes. Samples
 * add processes up, but miss what is brief. The kernel's peak misses nothing, but has file cache in it. */
#pragma once

#include "model/usage.h"
#include "node/confine/census.h"
#include "node/confine/cgroup.h"

#include <sys/resource.h>

struct tally_task {
    pid_t pid;
    uint32_t rank;
    uint64_t rss_bytes, vm_bytes; /* Peaks. */
    uint64_t sampled_rss_bytes, sampled_vm_bytes;
};

struct tally {
    const struct cgroup *group;
    int64_t start_ms;
    struct usage usage; /* So far. */
    struct usage_series series;
    struct census census,
        earlier_census;    /* The latest, and the one that node allocations of time are since. */
    bool is_stale;         /* A child has come or gone since the census. */
    uint64_t memory_bytes; /* At the latest sample. */
    uint64_t gpu_memory_bytes;

    u32_vector exempt;
    VECTOR(struct tally_task) tasks;
    struct usage reaped;
    struct io_counts io_before, exempt_io; /* Of children that are not the run's. */
    uint64_t stretch_memory_bytes;         /* The most since the last point. */
    uint64_t most_cache_bytes, sampled_io_wait_us;
    uint64_t seen_run_ns, seen_wait_ns; /* Of the threads that were there to be asked. */
    uint64_t demanded_ns;
    double weighted_demand; /* The busy threads of each sample, times their time. */
};

/* `group` must outlive it. */
void tally_open(struct tally *tally, const struct cgroup *group);
void tally_start_clock(struct tally *tally, int64_t now_ms); /* Before anything else. It may be repeated. */
void tally_add_task(struct tally *tally, pid_t pid, uint32_t rank);
void tally_exempt(struct tally *tally, pid_t child);
/* Reaps a child that has ended, and counts it. */
void tally_reap(struct tally *tally, pid_t child, int *status);
/* If nothing has run since the last sample, tally_rest lets that one stand. */
bool tally_has_changed(const struct tally *tally);
void tally_rest(struct tally *tally);
void tally_sample(struct tally *tally, struct census census); /* Takes the census. */
void tally_add_point(struct tally *tally, int64_t now_ms);
/* Brings `usage` up to date with what only the cgroups and the reaped children know. A group that has had
 * steps in it is not the run's alone, so its times are left out. */
void tally_settle(struct tally *tally, bool group_is_own);
void tally_free(struct tally *tally);
