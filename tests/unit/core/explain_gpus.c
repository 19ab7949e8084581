/* explain_gpus.c: tests of what `rota why` says about a job's GPUs. */
#include "base/size.h"
#include "core/explain/gpu_errors.h"
#include "explain_case.h"

#include <string.h>

#define H100 .node = "n1", .memory_size_bytes = 80 * GIB, .power_limit_mw = 700000
/* The job ran for 100 seconds. */
#define BUSY(percent) H100, .watched_ms = 100000, .busy_ms = UINT64_C(1000) * (percent)
#define RANKED(number, percent)                                      \
    {                                                                \
        BUSY(percent), .index = (number), .rank = { true, (number) } \
    }
#define ACTIVE(percent) .activity_ms = 100000, .sm_ms = UINT64_C(1000) * (percent)
#define DRAWING(watts) .energy_ms = 100000, .energy_mj = UINT64_C(100000) * (watts)

struct use_case {
    const char *name;
    struct gpu_use gpus[4];
    const char *codes, *says[MAX_PHRASES];
    double waiting;    /* The average number of threads that waited for the job's one CPU. */
    int64_t elapsed_s; /* 0 means 100 seconds. */
    bool is_running;
};

static const struct use_case use_cases[] = {
    { "well used", { { BUSY(98), ACTIVE(94), DRAWING(690), .memory_peak_bytes = 11 * GIB } }, "" },
    { "one spinning thread",
      { { BUSY(100), ACTIVE(1), .memory_peak_bytes = 520 * MIB } },
      "gpu_underused gpu_fits_share",
      { "100% of the time", "1% of the SMs", "--gpu-mem=1G" } },
    { "the same without counters",
      { { BUSY(100), DRAWING(125), .memory_peak_bytes = 70 * GIB } },
      "gpu_underused",
      { "125 W of the 700 W" } },
    { "high power without counters", { { BUSY(100), DRAWING(600) } }, "" },
    { "activity measured too briefly", { { BUSY(100), .activity_ms = 2000 } }, "" },
    { "a long start-up", { { BUSY(15), .startup_ms = 85000 } }, "" },
    { "idle after a quick start", { { BUSY(15), .startup_ms = 4000 } }, "gpu_idle", { "16% of the time" } },
    { "still loading its model",
      { { H100, .watched_ms = 10000, .memory_peak_bytes = GIB } },
      "",
      .elapsed_s = 10 },
    { "still starting", { { BUSY(0) } }, "", .is_running = true },
    { "measured only at its start", { { H100, .watched_ms = 10000 } }, "" },
    { "one GPU that was never measured", { { BUSY(95) }, { H100, .unknown_ms = 5000 } }, "" },
    { "memory that the driver does not give", { { BUSY(10) } }, "gpu_idle", { "10% of the time." } },
    { "a MIG instance",
      { { H100, .unknown_ms = 100000, .memory_peak_bytes = GIB } },
      "gpu_unmeasured",
      { "driver did not say" } },
    { "a container of Docker's",
      { { BUSY(0), .others_memory_bytes = 30 * GIB, .holder = { 77, 0, 0, 30 * GIB } } },
      "gpu_idle",
      { "Process 77 held 30 GiB" } },
    { "one GPU unused while loaders keep up with the other",
      { RANKED(0, 95), RANKED(1, 0) },
      "cpu_starved gpu_idle",
      { "1 of its 2" },
      7 },
    { "never touched",
      { { H100, .watched_ms = 10000 } },
      "gpu_idle",
      { "no work on its GPU" },
      .elapsed_s = 10 },
    { "one idle of four",
      { RANKED(0, 95), RANKED(1, 95), RANKED(2, 0), RANKED(3, 95) },
      "gpu_idle",
      { "1 of its 4 GPUs idle: GPU 2 on n1", "--gpus=3" } },
    { "a rank that the others spin for",
      { RANKED(0, 99), RANKED(1, 55), RANKED(2, 98), RANKED(3, 99) },
      "gpu_straggler",
      { "Rank 1 kept GPU 1 on n1 busy 55%", "at least 98% for the other 3" } },
    { "a rank that the others sleep for",
      { RANKED(0, 50), RANKED(1, 52), RANKED(2, 97), RANKED(3, 49) },
      "gpu_straggler",
      { "Rank 2", "at most 52%" } },
    { "uneven GPUs without ranks", { { BUSY(99) }, { BUSY(55) }, { BUSY(99) } }, "" },
    { "loaders that fight",
      { { BUSY(40) } },
      "gpu_starved",
      { "only 40%", "8 threads competed for 1 CPU", "--cpus-per-task=8" },
      7 },
    { "loaders that keep up", { { BUSY(95) } }, "cpu_starved", { 0 }, 7 },
    { "a pid namespace", { { H100, .unknown_ms = 100000 } }, "gpu_unmeasured", { "credited with none" } },
    { "hidden whenever it worked", { { H100, .watched_ms = 70000, .unknown_ms = 30000 } }, "" },
};

TEST(the_use_of_gpus_is_judged_one_by_one)
{
    for (const struct use_case *each = use_cases; each < use_cases + COUNT_OF(use_cases); each++) {
        AUTO_ARENA struct arena arena = { 0 };
        int64_t elapsed_s = each->elapsed_s ? each->elapsed_s : 100;
        struct explain_case row = { each->name,
                                    each->is_running ? JOB_RUNNING : JOB_COMPLETED,
                                    elapsed_s,
                                    1,
                                    .codes = each->codes,
                                    .usage = { USAGE_CGROUP_V2, 1000000 * (uint64_t)elapsed_s,
                                               .cpu_wait_us = (uint64_t)(1e8 * each->waiting) } };
        for (size_t i = 0; i < MAX_PHRASES; i++)
            row.says[i] = each->says[i];
        for (size_t i = 0; i < COUNT_OF(each->gpus) && each->gpus[i].node; i++) {
            arena_push(&arena, &row.series.gpus, each->gpus[i]);
            usage_add_gpu(&row.usage, &each->gpus[i]);
        }
        explain_case_check(&row);
    }
}

#define TORCH_OOM(held)                                                                                      \
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of " \
    "79.19 GiB of "                                                                                          \
    "which 1.12 GiB is free. Including non-PyTorch memory, this process has " held " memory in use."

static const struct memory_case {
    const char *name, *line;
    uint64_t share_bytes;
    struct gpu_use gpu;
    const char *says[MAX_PHRASES];
} memory_cases[] = {
    { "its own",
      TORCH_OOM("78.00 GiB"),
      0,
      { H100, .memory_peak_bytes = 78 * GIB },
      { "up to 78 GiB of 80 GiB", "has h200 (140 GiB) and b200 (180 GiB, in partition new)", "--gpu-mem=140G",
        "--retry" } },
    { "a stranger's",
      TORCH_OOM("8.00 GiB"),
      0,
      { H100, .others_memory_bytes = 70 * GIB, .holder = { 77, 1001, 0, 70 * GIB } },
      { "Process 77 of uid 1001 held 70 GiB", "unchanged", "operator" } },
    { "more than the GPU has, beside a stranger",
      "CUDA out of memory. Tried to allocate 160.00 GiB.",
      0,
      { H100, .others_memory_bytes = 10 * GIB, .holder = { 77, 1001, 0, 10 * GIB } },
      { "smaller batches" } },
    { "a neighbour's",
      TORCH_OOM("4.00 GiB"),
      20 * GIB,
      { H100, .others_memory_bytes = 74 * GIB, .holder = { 77, 1001, 9, 74 * GIB } },
      { "It held 4 GiB, and its share was 20 GiB", "Job 9 held 74 GiB", "unchanged" } },
    { "a neighbour's, between two readings",
      TORCH_OOM("4.00 GiB"),
      20 * GIB,
      { H100 },
      { "not seen to pass its share", "unchanged" } },
    { "past its share, between two readings",
      TORCH_OOM("38.00 GiB"),
      20 * GIB,
      { H100 },
      { "at least 40 GiB", "--gpu-mem=50G" } },
};

TEST(a_lack_of_gpu_memory_is_blamed_on_whoever_held_it)
{
    struct gpu_model models[] = { { "h100", 80 * GIB, "p" },
                                  { "h200", 140 * GIB, "p" },
                                  { "b200", 180 * GIB, "new" } };
    for (const struct memory_case *each = memory_cases; each < memory_cases + COUNT_OF(memory_cases);
         each++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct allocation allocation = { .partition = "p" };
        arena_push(&arena, &allocation.node_allocs,
                   (struct node_alloc){ "n1", .gpu_memory_bytes = each->share_bytes });
        struct job job = { .state = JOB_FAILED,
                           .allocation = &allocation,
                           .spec = &(struct job_spec){ .kind = JOB_BATCH } };
        struct job_facts facts = { &job, .gpu_models = { models, COUNT_OF(models) } };
        arena_push(&arena, &facts.series.gpus, each->gpu);
        facts.series.gpus.items[0].share_bytes = each->share_bytes;
        struct findings findings = { &arena };
        gpu_errors_explain(&findings, &facts, KNOWN_GPU_MEMORY, each->line);
        expect_findings(each->name, &findings.list, "gpu_out_of_memory", each->says);
        const char *advice = findings.list.items[0].advice;
        assert_true(!strstr(advice, "unchanged") != !strstr(advice, "smaller batches"));
    }
}
