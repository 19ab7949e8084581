/* usage_sum.h: what a set of jobs holds and has used. Tallies add up, so a parent's is the sum of its
 * children's.
 */
#pragma once

#include "core/policy/job_size.h"
#include "model/account.h"

/* A figure that grows while jobs run: base + rate * now. It is exact, since the sums may wrap. */
struct accrual {
    uint64_t base, rate;
};

struct usage_sum {
    uint64_t taken[MEASURE_NODES + 1];
    uint64_t measured_mb; /* The part of the memory taken that is not reserved, but measured to be in use. */
    /* Ended jobs count for what they used, running ones for their whole time limit, or else their time so
     * far. */
    struct accrual cpu_ms, gpu_ms;
    struct accrual running_usage_ms;
    double ended_usage_ms;
};

/* `sign` is 1 or -1. */
void usage_sum_add(struct usage_sum *sum, const struct usage_sum *part, int sign);
struct usage_sum usage_sum_of_run(const struct job_size *size, int64_t start_ms);
uint64_t accrual_at(struct accrual accrual, int64_t now_ms);
double usage_sum_usage_ms(const struct usage_sum *sum, int64_t now_ms);
uint64_t usage_sum_measure(const struct usage_sum *sum, enum measure measure, int64_t now_ms);
/* With no time limit, a job is taken to need a minute of any budget, so it starts while some is left. */
uint64_t job_size_measure(const struct job_size *size, enum measure measure);
