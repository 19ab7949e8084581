/* shared_state.h: memory that a job's shepherd shares with the shepherds of its steps. No task inherits it
 * past exec. */
#pragma once

#include "node/confine/nvml.h"

#include <stdatomic.h>

struct killed_process {
    pid_t pid; /* 0: not known. */
    char name[16];
    uint64_t rss_bytes;
    struct memory_limit limit; /* For which it was killed. */
};

struct shared_state {
    /* Kills for memory that the job's cgroup has not counted. */
    _Atomic uint32_t kills;
    struct killed_process last_kill;
    _Atomic bool had_steps;

    /* The job's shepherd writes these. A step that reads one halfway is put right at the next sample. */
    struct thread_set threads; /* The job's own, with any loan. */
    _Atomic uint32_t node_jobs;
    struct memory_limit kernel_limit; /* What the job's cgroup holds it to. */
    _Atomic size_t gpu_count;
    struct gpu_reading gpus[NVML_MAX_GPUS];

    /* For each of the job's CPUs: the shepherd of the step that has it, or 0. */
    _Atomic pid_t cpu_holders[THREAD_SET_SIZE];
};
