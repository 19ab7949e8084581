#include "node/shepherd/gpu_notes.h"

#include "base/size.h"
#include "model/idle_gpus.h"
#include "node/shepherd/batch.h"
#include "os/clock.h"

enum {
    MIN_REPORT_INTERVAL_MS = 900, /* The agent's readings come about every second. */
    MAX_REPORT_INTERVAL_MS = 10 * 1000,
    REPORTS_PER_IDLE_TIME = 10,
    SLOWEST_READING_MS = 11000, /* On a node with eight GPUs in use, each is measured about this often. */
    INTERVALS_PER_REPORT = 3,   /* A report holds for this many intervals, in case the next is late. */
};

static void report(const struct job_place *place, int64_t valid_ms, struct polled_link *agent)
{
    struct run_id run = place->launch->desired.run;
    polled_link_send(agent, MSG_IDLE_GPUS, &(struct idle_gpus){ run.job, run.attempt, (uint32_t)valid_ms });
}

/* A job with no script is warned by its steps, on the terminal of their srun. */
static void warn(const struct job_place *place, int64_t idle_ms)
{
    AUTO_ARENA struct arena arena = { 0 };
    confine_warn_of_idle_gpus(place->confinement, idle_ms);
    if (place->launch->job.spec->kind == JOB_BATCH && !place->launch->alloc)
        batch_note(place, idle_gpus_warning(&arena, place->spool->node, place->cluster->idle_gpu_s));
}

void gpu_notes_watch_idleness(struct idle_gpu_watch *watch, const struct job_place *place, bool is_running,
                              struct polled_link *agent)
{
    int64_t limit_s = place->cluster->idle_gpu_s;
    if (!place->confinement)
        return;
    int64_t now_ms = clock_steady_ms();
    watch->thawed_ms = is_running && !watch->was_held ? watch->thawed_ms : now_ms;
    watch->was_held = !is_running;
    int64_t idle_ms = confine_gpus_idle_ms(place->confinement, watch->thawed_ms);
    if (!limit_s || idle_ms < 1000 * limit_s) {
        if (watch->reported_ms.set)
            report(place, 0, agent);
        watch->warned_at_ms.set = watch->reported_ms.set = false;
        return;
    }
    if (!watch->warned_at_ms.set) {
        watch->warned_at_ms = maybe_of(idle_ms);
        warn(place, idle_ms);
    }
    /* A warning that came late still gives the job its whole grace. */
    int64_t grace_ms = idle_gpus_end_after_ms(limit_s) - 1000 * limit_s;
    int64_t interval_ms =
        MIN(MAX(1000 * limit_s / REPORTS_PER_IDLE_TIME, MIN_REPORT_INTERVAL_MS), MAX_REPORT_INTERVAL_MS);
    /* Only a new reading proves that the GPUs are still idle. */
    if (idle_ms - watch->warned_at_ms.value < grace_ms ||
        (watch->reported_ms.set && idle_ms - watch->reported_ms.value < interval_ms))
        return;
    watch->reported_ms = maybe_of(idle_ms);
    report(place, INTERVALS_PER_REPORT * MAX(interval_ms, SLOWEST_READING_MS), agent);
}

static uint64_t largest_gpu_bytes(const struct confine_plan *plan)
{
    uint64_t bytes = 0;
    for (size_t i = 0; plan && i < plan->devices.count; i++) {
        const struct gpu_device *device = &plan->devices.items[i];
        if (device->number.set && u32s_contain(&plan->gpus, (uint32_t)device->number.value))
            bytes = MAX(bytes, device->memory_bytes);
    }
    return bytes;
}

void gpu_notes_finish(const struct job_place *place, const struct confine_plan *plan,
                      const struct usage_series *series, struct outcome *outcome)
{
    const struct job *job = &place->launch->job;
    const struct node_alloc *alloc = &job->allocation->node_allocs.items[0];
    struct usage *usage = &outcome->usage;
    if (usage->gpu_shortage.kind) {
        AUTO_FREE char *line = xasprintf(
            "rota: killed for holding %" PRIu64 " MiB of GPU memory, with a share of %" PRIu64 " MiB",
            usage->gpu_shortage.used_bytes / MIB, usage->gpu_shortage.limit_bytes / MIB);
        batch_note(place, line);
    } else if (alloc->gpus.count && job->spec->retries && outcome_status(outcome) &&
               batch_errors_are(place, outcome->error_offset, KNOWN_GPU_MEMORY)) {
        usage->gpu_shortage = (struct gpu_shortage){ GPU_SHORTAGE_REPORTED, usage->gpu_memory_peak_bytes,
                                                     alloc->gpu_memory_bytes ? alloc->gpu_memory_bytes
                                                                             : largest_gpu_bytes(plan) };
        for (size_t i = 0; series && i < series->gpus.count; i++)
            usage->gpu_shortage.was_crowded_out |= gpu_use_was_crowded_out(&series->gpus.items[i]);
    }
}
