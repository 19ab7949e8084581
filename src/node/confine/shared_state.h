/* shared_state.h: the memory that a job's shepherd shares with the shepherds of its steps. A task loses the
 * mapping when it calls exec. */
#pragma once

#include "node/confine/gpu_meter.h"
#include "node/confine/thread_set.h"

#include <stdatomic.h>

struct killed_process {
    pid_t pid; /* 0 if the victim is not known. */
    char name[16];
    uint64_t rss_bytes;
    struct memory_limit limit; /* The limit for which the process was killed. */
};

struct shared_state {
    /* Kills for memory that the job's cgroup has not counted. */
    _Atomic uint32_t kills;
    struct killed_process last_kill;
    _Atomic bool had_steps;

    /* Only the job's shepherd writes these members. A step that reads a half-written value gets the right one
     * at its next sample. */
    struct thread_set threads; /* The job's own threads, with any that it has on loan. */
    _Atomic uint32_t node_jobs;
    struct memory_limit kernel_limit; /* The limit that the job's cgroup enforces. */

    struct gpu_meter_shared gpu_meter;

    /* For each of the job's CPUs, the pid of the step's shepherd that holds the CPU, or 0. */
    _Atomic pid_t cpu_holders[THREAD_SET_SIZE];
};
