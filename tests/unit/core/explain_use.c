/* explain_use.c: tests of what `rota why` says about a job's use of its resources. */
#include "core/explain/thresholds.h"
#include "explain_case.h"

#define SPENT(cpus, seconds) (uint64_t)((cpus) * (seconds)*1e6)
#define MEASURED .source = USAGE_CGROUP_V2

#define SERIES(array) .series.points = { .items = array, .count = COUNT_OF(array) }

static struct usage_point lumpy[] = { { 5000, 2500, 1000 }, { 10000, 5000, 5000 } };
static struct usage_point serial_then_parallel[] = { { 80000, 80000 }, { 100000, 240000 } };

static const struct explain_case cases[] = {
    { "one worker on one CPU", JOB_COMPLETED, 100, 1, .usage = { MEASURED, SPENT(0.99, 100) }, .codes = "" },
    { "a full eight", JOB_COMPLETED, 100, 8,
      .usage = { MEASURED, SPENT(7.6, 100), .cpu_wait_us = SPENT(0.3, 100) }, .codes = "" },
    { "one idle CPU is the least there is", JOB_COMPLETED, 100, 1, .usage = { MEASURED }, .codes = "" },
    { "frozen time is not idle time", JOB_COMPLETED, 100, 8,
      .usage = { MEASURED, SPENT(7.6, 10), .frozen_ms = 90000 }, .codes = "frozen",
      .says = { "It was frozen for 1 min 30 s of its 1 min 40 s" } },
    { "too short to judge", JOB_COMPLETED, 1, 8, .usage = { MEASURED }, .codes = "" },
    { "not measured", JOB_COMPLETED, 100, 8, .codes = "" },
    { "a silent node", JOB_RUNNING, 100, 8, .usage = { MEASURED }, .partial = true, .codes = "" },
    { "starved", JOB_COMPLETED, 100, 1,
      .usage = { MEASURED, SPENT(1, 100), .cpu_wait_us = SPENT(6.7, 100), .processes = 9, .busy_threads = 8 },
      .codes = "cpu_starved",
      .says = { "8 processes competed for 1 CPU and waited 87% of the time. Ask for --cpus-per-task=8, or "
                "start 1 "
                "worker." } },
    { "starved threads, still running", JOB_RUNNING, 10, 2,
      .usage = { MEASURED, SPENT(2, 10), .cpu_wait_us = SPENT(14, 10), .processes = 1 },
      .codes = "cpu_starved", .says = { "16 threads are competing for 2 CPUs" } },
    { "starved beyond any node", JOB_COMPLETED, 100, 1,
      .usage = { MEASURED, SPENT(1, 100), .cpu_wait_us = SPENT(127, 100), .processes = 128 },
      .ceiling.cpus = 16, .codes = "cpu_starved",
      .says = { "--cpus-per-task=16, the most that a node has" } },
    { "not parallel", JOB_COMPLETED, 100, 4, .usage = { MEASURED, SPENT(1, 100) }, .codes = "cpu_idle",
      .says = { "1 of its 4 CPUs busy (25%)", "not parallel", "--cpus-per-task=1" } },
    { "not parallel, on a busy node", JOB_COMPLETED, 10, 2,
      .usage = { MEASURED, SPENT(0.5, 10), .cpu_wait_us = SPENT(0.5, 10) }, SERIES(lumpy),
      .codes = "cpu_idle", .says = { "not parallel", "--cpus-per-task=1" } },
    { "a long serial part", JOB_COMPLETED, 100, 8, .usage = { MEASURED, SPENT(2.4, 100) },
      SERIES(serial_then_parallel), .codes = "cpu_idle",
      .says = { "only 20% of the time", "Move the serial part" } },
    { "hyperthreads", JOB_COMPLETED, 100, 4,
      .usage = { MEASURED, SPENT(4, 100), .cores = 2, .hardware_threads = 4 }, .codes = "shared_cores",
      .says = { "on 2 cores", "--hint=nomultithread" } },
    { "lent CPUs", JOB_COMPLETED, 100, 1, .usage = { MEASURED, SPENT(4, 100) }, .codes = "cpu_borrowed",
      .says = { "--cpus-per-task=4" } },
    { "crowded from outside", JOB_COMPLETED, 100, 1,
      .usage = { MEASURED, SPENT(0.5, 100), .cpu_wait_us = SPENT(0.5, 100) }, .codes = "cpu_contended",
      .says = { "50% of the time", "n1" } },
    { "held up by I/O", JOB_COMPLETED, 100, 4,
      .usage = { MEASURED, SPENT(0.1, 100), .io_wait_us = SPENT(0.8, 100), .read_bytes = 3 * GIB },
      .codes = "io_bound", .says = { "80% of the time, to read 3 GiB" } },
    { "far too much memory", JOB_COMPLETED, 100, 1, 64 * GIB,
      .usage = { MEASURED, SPENT(1, 100), .node_memory_peak_bytes = 2 * GIB }, .codes = "memory_unused",
      .says = { "2 GiB of its 64 GiB", "--mem=3G" } },
    { "too little spare memory to matter", JOB_COMPLETED, 100, 1, 500 * MIB,
      .usage = { MEASURED, SPENT(1, 100), .node_memory_peak_bytes = MIB }, .codes = "" },
    { "memory that may yet be used", JOB_RUNNING, 10, 1, 64 * GIB,
      .usage = { MEASURED, SPENT(1, 10), .node_memory_peak_bytes = GIB }, .codes = "" },
    { "memory that a sibling needs", JOB_COMPLETED, 100, 1, 64 * GIB,
      .usage = { MEASURED, SPENT(1, 100), .node_memory_peak_bytes = GIB }, .siblings.memory_bytes = 50 * GIB,
      .codes = "" },
    { "far too much time", JOB_COMPLETED, 600, 1, .limit_s = 86400, .usage = { MEASURED, SPENT(1, 600) },
      .codes = "time_unused", .says = { "10 min of the 1 d", "--time=00:20:00" } },
    { "an untouched GPU", JOB_COMPLETED, 100, 1,
      .usage = { MEASURED, SPENT(1, 100), .gpus = 1, .gpu_watched_ms = 100000 }, .codes = "gpu_idle",
      .says = { "no work on its GPU" } },
    { "a GPU that waits for its loader", JOB_COMPLETED, 100, 2,
      .usage = { MEASURED, SPENT(2, 100), .gpus = 1, .gpu_busy_ms = 10000, .gpu_watched_ms = 100000 },
      .codes = "gpu_idle", .says = { "10% of the time", "--cpus-per-task=4" } },
    { "one of four GPUs", JOB_COMPLETED, 100, 1,
      .usage = { MEASURED, SPENT(0.5, 100), .gpus = 4, .gpu_busy_ms = 95000, .gpu_watched_ms = 400000 },
      .codes = "gpu_idle", .says = { "--gpus=1" } },
    { "idle CPUs beside a busy GPU", JOB_COMPLETED, 100, 8,
      .usage = { MEASURED, SPENT(1, 100), .gpus = 1, .gpu_busy_ms = 95000, .gpu_watched_ms = 100000 },
      .codes = "" },
};

TEST(use_is_judged_with_its_numbers_and_a_flag)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        explain_case_check(&cases[i]);
}
