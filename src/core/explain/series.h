/* series.h: reading a usage series. */
#pragma once

#include "model/usage.h"

/* What happened between two points. */
struct stretch {
    uint64_t ms;
    double cpus, waiting;           /* Threads that ran, and that were ready to, on average. */
    double gpus;                    /* Busy, on average. */
    double read_per_s, write_per_s; /* Bytes. */
    double memory_bytes, gpu_memory_bytes;
};

/* The one that ends with point `index`. */
struct stretch series_stretch(const struct usage_series *series, size_t index);
/* The number of threads, running or ready, that was exceeded for at most that part of the time. */
double series_demand_above(const struct usage_series *series, double part);
/* The part of the time for which more than that many threads ran or were ready. */
double series_part_above(const struct usage_series *series, double threads);
/* For how long at its end the run used under that many CPUs, no GPU, and did no I/O. */
int64_t series_quiet_end_ms(const struct usage_series *series, double cpus);
