/* idle_gpus.h: defines how a node reports a job that has left its GPUs idle for longer than IdleGpuTime. */
#pragma once

#include "base/record.h"

/* A shepherd repeats this report for as long as it holds, so nothing has to store it. */
struct idle_gpus {
    uint64_t job;
    uint32_t attempt;
    uint32_t valid_ms; /* The next report comes within this time, unless the job has gone back to work. */
};

extern const struct record_type idle_gpus_type;

/* Returns for how long GPUs must have been idle before a job that was warned may be ended. */
int64_t idle_gpus_end_after_ms(int64_t idle_gpu_time_s);
