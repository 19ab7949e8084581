/* usage_sum.h: adds up what a set of jobs holds and has used. A parent's sum is the total of its children's
 * sums. */
#pragma once

#include "base/map.h"
#include "model/account.h"
#include "model/job_size.h"

/* An accrual is a figure that changes while jobs run. Its value is base + rate * now, in billionths of a
 * resource times milliseconds. Whole numbers keep a sum exact however often jobs are added and removed. */
struct accrual {
    __int128_t base, rate;
};

/* A meter follows the use of one resource over time. Every figure includes the jobs' UsageFactor. */
struct meter_reading {
    __int128_t spent; /* What ended jobs have used, in the unit of an accrual. */
    /* A running job counts for its whole time limit, or if it has none, for its time so far. */
    struct accrual promised;
    struct accrual so_far; /* A running job counts for its time so far. */
    struct accrual ahead;  /* A running job counts for what is left of its time limit. */
};

struct typed_gpus {
    struct gres kind; /* The count is of the GPUs that are taken, in thousandths. The sum owns the texts. */
    struct meter_reading reading;
};

struct usage_sum {
    /* This has only the measures that are not in minutes. GPUs are counted in thousandths. */
    uint64_t taken[MEASURE_BILLING + 1];
    /* The part of the taken memory that no job has reserved, but that jobs are measured to use. */
    uint64_t measured_mb;
    struct meter_reading readings[TRES_COUNT];
    VECTOR(struct typed_gpus) typed;
    /* `nodes` maps each node's name to the number of running jobs on it, but only if `counts_nodes` is set.
     */
    bool counts_nodes;
    struct map nodes;
    struct accrual running_usage;
    double ended_usage_ms;
};

/* Frees what the sum owns, and leaves it empty. */
void usage_sum_clear(struct usage_sum *sum);
/* The first adds everything but the nodes, and the second adds the nodes of one job. `sign` is 1 or -1. */
void usage_sum_add(struct usage_sum *sum, const struct usage_sum *part, int sign);
void usage_sum_add_nodes(struct usage_sum *sum, const string_vector *names, int sign);
/* These two make a sum for one job, which the caller must clear. */
struct usage_sum usage_sum_of_run(const struct job_size *size, int64_t start_ms, int64_t end_ms);
struct usage_sum usage_sum_of_past(const struct job_size *size, uint64_t ran_ms);

/* Replaces what the sum's ended jobs have spent. */
void usage_sum_set_spent(struct usage_sum *sum, const struct spending *spent);
enum spending_view {
    SPENT_BY_ENDED_JOBS,
    SPENT_SO_FAR,
    SPENT_OR_PROMISED,
    STILL_TO_SPEND,
};
/* The result borrows its texts from the sum. */
struct spending usage_sum_spending(struct arena *arena, const struct usage_sum *sum, enum spending_view view,
                                   int64_t now_ms);

double usage_sum_usage_ms(const struct usage_sum *sum, int64_t now_ms);
/* These two return how much of a quota is used, and how much one job needs. They count GPUs in thousandths,
 * but minutes whole. */
uint64_t usage_sum_measure(const struct usage_sum *sum, const struct quota *quota, int64_t now_ms);
/* Against a budget, a job with no time limit counts as one minute long, so it may start while any budget is
 * left. Against other limits on minutes, it counts as a year long. */
uint64_t job_size_measure(const struct job_size *size, const struct quota *quota);
/* Returns the longest time limit, in minutes, with which the job alone stays within a quota on minutes. */
struct maybe job_size_longest_minutes(const struct job_size *size, const struct quota *quota);
