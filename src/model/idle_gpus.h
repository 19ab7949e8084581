/* idle_gpus.h: defines how a node reports a job that has left its GPUs idle for longer than IdleGpuTime. */
#pragma once

#include "base/record.h"

/* A shepherd repeats this report for as long as it holds, so nothing has to store it. */
struct idle_gpus {
    uint64_t job;
    uint32_t attempt;
    uint32_t valid_ms; /* The report holds for this long. With 0, the job has gone back to work. */
};

extern const struct record_type idle_gpus_type;

/* Returns the warning for the job's errors. */
const char *idle_gpus_warning(struct arena *arena, const char *node, int64_t idle_gpu_time_s);
/* Returns for how long GPUs must have been idle before a job that was warned may be ended. */
int64_t idle_gpus_end_after_ms(int64_t idle_gpu_time_s);
