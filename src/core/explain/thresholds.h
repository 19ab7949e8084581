/* thresholds.h: holds every figure that decides whether a finding is reported. docs/diagnosis.md repeats
 * them. */
#pragma once

#include "base/size.h"

/* These limit how much is shown. */
#define MAX_LISTED 5U /* The most jobs in the way, links of a chain or failed steps that are listed. */
#define MAX_CHANGES 2U
#define MAX_CHAIN_LINKS 5000U
/* Advice never cuts a job's memory request by more than this factor. */
#define MAX_MEMORY_CUT 4U

/* A run's use of resources is judged once the run has lasted this long. A shorter run has done little but
 * start up. */
#define JUDGED_AFTER_MS 3000
/* Memory and GPUs often come into use late, so in a job that is still running they are judged only after this
 * long. */
#define SETTLED_AFTER_MS 60000

/* cpu_starved: the job had more runnable threads than CPUs, and they waited for this fraction of the time. */
#define STARVED_WAITING 0.3
#define STARVED_CROWDING 1.4   /* The fewest runnable threads for each CPU. */
#define STARVED_MIN_QUEUE 0.25 /* The fewest waiting threads for each CPU, averaged over the run. */
/* cpu_borrowed: the job did not wait, but kept this many CPUs busy for each CPU of its own. */
#define BORROWED_CPUS 1.5
/* cpu_contended: the job's threads fitted its CPUs, and still waited for this fraction of the time. */
#define CONTENDED_WAITING 0.4
#define CONTENDED_AFTER_MS 30000
/* shared_cores: the job had this many busy threads for each core. */
#define SHARED_THREADS 1.3
/* cpu_idle: the job's threads needed at most this fraction of its CPUs. */
#define IDLE_CPU_USE 0.55
/* The advised number of CPUs is enough for all but this fraction of the time. */
#define IGNORED_BURSTS 0.1

/* memory_unused: the job's peak was at most this fraction of its request, and left at least this much unused
 * on a node. */
#define UNUSED_MEMORY_USE 0.25
#define UNUSED_MEMORY_BYTES GIB
/* time_unused: the job took at most this fraction of its time limit, and left at least this much unused. */
#define UNUSED_TIME_USE 0.1
#define UNUSED_TIME_MS (INT64_C(2) * 3600 * 1000)
/* Advice is this multiple of what the job used, or of the limit that the job reached. */
#define MEMORY_HEADROOM 1.25
#define TIME_HEADROOM 2
#define LIMIT_GROWTH 2
#define MIN_MEMORY_ADVISED (100 * MIB)
#define MIN_TIME_ADVISED_S 300

/* gpu_idle: the GPUs were busy for at most the first fraction of the time. A job with several GPUs is
 * reported up to the second fraction. */
#define IDLE_GPU_USE 0.2
#define SPARE_GPUS_USE 0.5
/* The time before a job's first work on a GPU is start-up and not idleness, up to this long. */
#define MAX_GPU_STARTUP_MS 120000
/* A job that has done no work on its GPUs is reported after the first time. One that holds memory there may
 * still be loading its model, and is reported after the second. */
#define UNTOUCHED_GPU_AFTER_MS 5000
#define LOADING_GPU_AFTER_MS 30000
/* One of several GPUs is idle if it was busy for at most this fraction of the busiest one's time. */
#define UNUSED_GPU_USE 0.05
/* GPUs are not judged if the job's processes could not be told apart for more than this fraction of the time.
 */
#define MAX_UNKNOWN_GPU_TIME 0.1
/* gpu_starved: the job's threads waited as for cpu_starved, and its GPUs were busy at most this much. */
#define STARVED_GPU_USE 0.6
/* gpu_straggler: one GPU's busy fraction was this far from all the others', and the higher was at least this.
 */
#define STRAGGLER_GAP 0.25
#define STRAGGLER_BUSY 0.8
/* gpu_underused: while kernels ran, at most this fraction of the SMs was active. Where that is not measured,
 * the GPUs were busy for the second fraction of the time and drew at most the third of their power limit. */
#define UNDERUSED_SM 0.25
#define UNDERUSED_BUSY 0.8
#define UNDERUSED_POWER 0.25
/* gpu_fits_share: the job's one GPU was at most half used, and at most this fraction of its memory was. */
#define SHARE_MEMORY_USE 0.25
/* Idle CPUs are not reported if the job's GPUs are this busy. */
#define BUSY_GPU_USE 0.5
/* If the job's CPUs are this busy, they are taken to be why its GPU is idle. */
#define SATURATED_CPU_USE 0.85

/* io_bound: I/O held up all of the job's threads for this fraction of the time. */
#define IO_BOUND_WAITING 0.5
#define IO_BOUND_AFTER_MS 5000

/* A job that ran out of time may have hung, if it did no work throughout this last fraction of its run. */
#define HUNG_PART 0.25
