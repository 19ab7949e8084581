#include "core/policy/usage_sum.h"

#include "base/duration.h"
#include "base/size.h"
#include "model/gres.h"

enum {
    MINUTE_MS = 60 * 1000
};

static void accrue(struct accrual *sum, struct accrual part, int sign)
{
    sum->base += (uint64_t)sign * part.base;
    sum->rate += (uint64_t)sign * part.rate;
}

void usage_sum_add(struct usage_sum *sum, const struct usage_sum *part, int sign)
{
    for (size_t i = 0; i < COUNT_OF(sum->taken); i++)
        sum->taken[i] += (uint64_t)sign * part->taken[i];
    sum->measured_mb += (uint64_t)sign * part->measured_mb;
    accrue(&sum->cpu_ms, part->cpu_ms, sign);
    accrue(&sum->gpu_ms, part->gpu_ms, sign);
    accrue(&sum->share_us, part->share_us, sign);
    accrue(&sum->running_usage_ms, part->running_usage_ms, sign);
    sum->ended_usage_ms += sign * part->ended_usage_ms;
}

static struct accrual growing(uint64_t rate, int64_t start_ms)
{
    return (struct accrual){ -rate * (uint64_t)start_ms, rate };
}

static struct accrual promised(uint64_t rate, int64_t limit_s, int64_t start_ms)
{
    return limit_s < DURATION_UNLIMITED ? (struct accrual){ rate * 1000 * (uint64_t)limit_s, 0 }
                                        : growing(rate, start_ms);
}

struct usage_sum usage_sum_of_run(const struct job_size *size, int64_t start_ms)
{
    struct usage_sum sum = { .cpu_ms = promised(size->cpus, size->limit_s, start_ms),
                             .gpu_ms = promised(size->gpus, size->limit_s, start_ms),
                             .share_us = promised(size->share_thousandths, size->limit_s, start_ms),
                             .running_usage_ms = growing(size->weight, start_ms) };
    for (enum measure measure = 0; measure < COUNT_OF(sum.taken); measure++)
        sum.taken[measure] = measure == MEASURE_SUBMITTED_JOBS ? 0 : job_size_measure(size, measure);
    return sum;
}

/* The value can be negative only after the clock has been set back. */
uint64_t accrual_at(struct accrual accrual, int64_t now_ms)
{
    return (uint64_t)MAX((int64_t)(accrual.base + accrual.rate * (uint64_t)now_ms), 0);
}

double usage_sum_usage_ms(const struct usage_sum *sum, int64_t now_ms)
{
    return sum->ended_usage_ms + (double)accrual_at(sum->running_usage_ms, now_ms);
}

uint64_t usage_sum_gpu_ms(const struct usage_sum *sum, int64_t now_ms)
{
    return accrual_at(sum->gpu_ms, now_ms) + accrual_at(sum->share_us, now_ms) / WHOLE_GPU;
}

uint64_t usage_sum_measure(const struct usage_sum *sum, enum measure measure, int64_t now_ms)
{
    if (measure < COUNT_OF(sum->taken))
        return sum->taken[measure];
    return number_divide_up(measure == MEASURE_CPU_MINUTES ? accrual_at(sum->cpu_ms, now_ms)
                                                           : usage_sum_gpu_ms(sum, now_ms),
                            MINUTE_MS);
}

uint64_t job_size_measure(const struct job_size *size, enum measure measure)
{
    uint64_t needed_s = size->limit_s < DURATION_UNLIMITED ? (uint64_t)size->limit_s : 60;
    uint64_t thousandths = size->gpus * WHOLE_GPU + size->share_thousandths;
    switch (measure) {
    case MEASURE_RUNNING_JOBS:
    case MEASURE_SUBMITTED_JOBS:
        break;
    case MEASURE_CPUS:
        return size->cpus;
    case MEASURE_GPUS:
        return thousandths;
    case MEASURE_MEMORY_MB:
        return number_divide_up(size->memory_bytes, MIB);
    case MEASURE_NODES:
        return size->nodes;
    case MEASURE_CPU_MINUTES:
        return number_divide_up(number_multiply(size->cpus, needed_s), 60);
    case MEASURE_GPU_MINUTES:
        return number_divide_up(number_multiply(thousandths, needed_s), 60 * WHOLE_GPU);
    case MEASURE_WALL_MINUTES:
        return number_divide_up((uint64_t)size->limit_s, 60);
    }
    return 1;
}
