/* usage_sum.h: adds up what a set of jobs holds and has used. A parent's sum is the total of its children's
 * sums. */
#pragma once

#include "core/policy/job_size.h"
#include "model/account.h"

/* An accrual is a figure that grows while jobs run. Its value is base + rate * now. The unsigned arithmetic
 * may wrap on the way, and the result is still exact. */
struct accrual {
    uint64_t base, rate;
};

struct usage_sum {
    uint64_t taken[MEASURE_NODES + 1]; /* GPUs are counted in thousandths. */
    /* The part of the taken memory that no job has reserved, but that jobs are measured to use. */
    uint64_t measured_mb;
    /* An ended job counts for what it used. A running job counts for its whole time limit, or if it has none,
     * for its time so far. */
    struct accrual cpu_ms, gpu_ms;
    struct accrual share_us; /* The running jobs' shares of GPUs, which `gpu_ms` leaves out. */
    struct accrual running_usage_ms;
    double ended_usage_ms;
};

/* `sign` is 1 or -1. */
void usage_sum_add(struct usage_sum *sum, const struct usage_sum *part, int sign);
struct usage_sum usage_sum_of_run(const struct job_size *size, int64_t start_ms);
uint64_t accrual_at(struct accrual accrual, int64_t now_ms);
double usage_sum_usage_ms(const struct usage_sum *sum, int64_t now_ms);
uint64_t usage_sum_gpu_ms(const struct usage_sum *sum, int64_t now_ms);
/* This function and the next count GPUs in thousandths. */
uint64_t usage_sum_measure(const struct usage_sum *sum, enum measure measure, int64_t now_ms);
/* Returns the job's size in one measure. A job with no time limit counts as one minute long, so it may start
 * while any budget is left. */
uint64_t job_size_measure(const struct job_size *size, enum measure measure);
