/* job_size.h: describes the size of one job, as quotas and fair share count it. */
#pragma once

#include "model/quota.h"

struct job_size {
    uint64_t cpus, gpus, memory_bytes, nodes;
    int64_t limit_s;
    uint64_t weight;            /* The rate at which the job adds to its user's fair-share usage, in CPUs. */
    uint64_t share_thousandths; /* The job's shares of GPUs, which `gpus` leaves out. */
};
