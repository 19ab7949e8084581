/* use.h: what the rules in use.c and gpu_use.c share. */
#pragma once

#include "core/explain/explain.h"
#include "core/explain/format.h"
#include "core/explain/thresholds.h"

/* A summary holds the figures that several rules share. Its amounts of CPU are for the whole job, averaged
 * over the run. */
struct summary {
    struct findings *findings;
    const struct job_facts *facts;
    const struct job *job;
    const struct usage *usage;
    const struct node_alloc *alloc; /* The allocation on the job's first node. */
    int64_t elapsed_ms;
    bool ended;
    uint32_t cpus, nodes;
    double running, waiting; /* The average numbers of running and waiting threads. */
};

static inline uint32_t nearest(double number)
{
    return (uint32_t)MIN(number + 0.5, UINT32_MAX);
}

static inline double part_waiting(const struct summary *summary)
{
    return summary->waiting > 0 ? summary->waiting / (summary->running + summary->waiting) : 0;
}

static inline const char *tense(const struct summary *summary, const char *past, const char *present)
{
    return summary->ended ? past : present;
}

static inline const char *so_far(const struct summary *summary)
{
    return tense(summary, "", " so far");
}

/* Returns how many threads usually wanted a CPU, at the times when any did. */
static inline uint32_t busy_threads_of(const struct summary *summary)
{
    return MAX(summary->usage->busy_threads, nearest(summary->running + summary->waiting));
}

static inline struct short_text count_workers(const struct summary *summary, uint32_t threads)
{
    return format_count(threads, summary->usage->processes >= threads ? "process" : "thread");
}

static inline bool is_starved(const struct summary *summary)
{
    uint32_t hardware_threads = MAX(summary->cpus, summary->usage->hardware_threads);
    return busy_threads_of(summary) >= STARVED_CROWDING * hardware_threads &&
           part_waiting(summary) >= STARVED_WAITING && summary->waiting >= STARVED_MIN_QUEUE * summary->cpus;
}

/* In gpu_use.c. */

/* Returns the fraction of the time after start-up for which the job kept its GPUs busy. */
double gpu_use_busy(const struct summary *summary);
/* Returns false, and adds nothing, unless the GPUs waited for threads that were competing for CPUs. */
bool gpu_use_explain_starvation(const struct summary *summary);
/* Reports GPUs that were idle, lagged or did little. `was_starved` is the result of the function above. */
void gpu_use_explain(const struct summary *summary, bool was_starved);
