/* thresholds.h: every figure that decides whether something is worth saying. docs/diagnosis.md repeats them.
 */
#pragma once

#include "base/size.h"

/* How much is shown. */
#define MAX_LISTED 5U /* Jobs in the way, links of a chain, failed steps. */
#define MAX_CHANGES 2U
#define MAX_CHAIN_LINKS 5000U
#define MAX_ERROR_LINES 8U
#define MAX_ERROR_LINE 300U
/* A smaller part of the memory asked for is not worth proposing. */
#define DEEPEST_MEMORY_CUT 4U

/* A run is judged once it has lasted this long. Until then, starting up is most of what it did. */
#define JUDGED_AFTER_MS 3000
/* Memory and GPUs often come into use late, so a job that still runs gets longer. */
#define SETTLED_AFTER_MS 60000

/* cpu_starved: more threads were ready than it had CPUs, and they waited this part of the time. */
#define STARVED_WAITING 0.3
#define STARVED_CROWDING 1.4   /* Ready threads for each CPU. */
#define STARVED_MIN_QUEUE 0.25 /* Waiting threads for each CPU, over the whole run. */
/* cpu_borrowed: it did not wait, but kept this many CPUs busy for each of its own. */
#define BORROWED_CPUS 1.5
/* cpu_contended: its own threads fitted, and still waited this part of the time. */
#define CONTENDED_WAITING 0.4
#define CONTENDED_AFTER_MS 30000
/* shared_cores: busy threads for each core. */
#define SHARED_THREADS 1.3
/* cpu_idle: it wanted at most this part of its CPUs. */
#define IDLE_CPU_USE 0.55
/* CPUs are advised for all but this part of the time. */
#define IGNORED_BURSTS 0.1

/* memory_unused: its peak was at most this part of what it asked for, which left this much on a node. */
#define UNUSED_MEMORY_USE 0.25
#define UNUSED_MEMORY_BYTES GIB
/* time_unused: likewise. */
#define UNUSED_TIME_USE 0.1
#define UNUSED_TIME_MS (INT64_C(2) * 3600 * 1000)
/* What is advised, as a multiple of what was used, or of a limit that was hit. */
#define MEMORY_HEADROOM 1.25
#define TIME_HEADROOM 2
#define LIMIT_GROWTH 2
#define MIN_MEMORY_ADVISED (100 * MIB)
#define MIN_TIME_ADVISED_S 300

/* gpu_idle: busy for at most this part of the time; or one of several, at most, was needed. */
#define IDLE_GPU_USE 0.2
#define SPARE_GPUS_USE 0.5
/* Idle CPUs beside GPUs this busy are no waste worth naming. */
#define BUSY_GPU_USE 0.5
/* CPUs this busy beside an idle GPU are what holds it up. */
#define SATURATED_CPU_USE 0.85

/* io_bound: I/O held up all of its threads for this part of the time. */
#define IO_BOUND_WAITING 0.5
#define IO_BOUND_AFTER_MS 5000

/* A job that ran out of time may have hung if it used under this many CPUs for this last part of its run. */
#define HUNG_CPUS 0.01
#define HUNG_PART 0.25
