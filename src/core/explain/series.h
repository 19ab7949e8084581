/* series.h: derives rates and summaries from a usage series. */
#pragma once

#include "model/usage.h"

/* A stretch is what happened between two consecutive points of a series. */
struct stretch {
    uint64_t ms;
    /* The average numbers of threads that ran, and that waited for a CPU. */
    double cpus, waiting;
    double gpus;                    /* The average number of busy GPUs. */
    double read_per_s, write_per_s; /* These are in bytes a second. */
    double memory_bytes, gpu_memory_bytes;
};

/* Returns the stretch that ends at point `index`. */
struct stretch series_stretch(const struct usage_series *series, size_t index);
/* Returns the number of running or waiting threads that was exceeded for at most the fraction `part` of the
 * time. */
double series_demand_above(const struct usage_series *series, double part);
/* Returns the fraction of the time for which more than this many threads were running or waiting. */
double series_part_above(const struct usage_series *series, double threads);
