/* Fetches what the jobs in the queue of `rota top` are using. Each job costs a question to its nodes, so only
 * the visible jobs are asked about, and those not at every refresh. */
#include "cli/rota/diagnosis/top/screen.h"
#include "os/clock.h"

enum {
    INTERVAL_MS = 3000,
    MAX_REFRESH_MS = 100,
    /* A job whose nodes do not answer would hold up the screen, so it is left alone for this long. */
    SILENT_PAUSE_MS = 15 * 1000,
    FIRST_ROWS = 50, /* The screen's size is not known before the first layout. */
};

static void read_report(struct job_use *use, const struct usage_report *report)
{
    int64_t elapsed_ms = job_elapsed_ms(&report->job, report->now_ms);
    uint64_t cpu_us = usage_cpu_us(&report->usage);
    *use = (struct job_use){
        .attempt = use->attempt,
        .asked_ms = use->asked_ms + (report->gaps.count ? SILENT_PAUSE_MS : 0),
        .is_measured = report->live.count && !report->gaps.count,
        .busy_cpus =
            (double)(cpu_us - MIN(use->cpu_us, cpu_us)) / 1000 / (double)MAX(elapsed_ms - use->elapsed_ms, 1),
        .elapsed_ms = elapsed_ms,
        .cpu_us = cpu_us,
    };
    vector_each (live, &report->live) {
        /* The figures of a job's own runs include its steps. */
        if (live->snapshot.step.set)
            continue;
        use->memory_bytes += live->snapshot.memory_bytes;
        vector_each (gpu, &live->snapshot.gpus) {
            use->has_gpus |= !gpu->is_unknown;
            use->busy_gpus += gpu->busy_percent / 100.0;
        }
    }
}

static void ask(struct top_screen *top, const struct job *job, struct job_use *use)
{
    AUTO_ARENA struct arena arena = { 0 };
    use->asked_ms = clock_steady_ms();
    const struct usage_report *report = client_get_usage(
        top->client, &(struct usage_request){ { job->id, job->attempt } }, &arena, &(struct error){ 0 });
    if (report)
        read_report(use, report);
}

void job_uses_refresh(struct top_screen *top)
{
    const job_vector *jobs = &top->facts.listing.jobs;
    size_t end = MIN(top->top + (top->body_rows ? top->body_rows : FIRST_ROWS), jobs->count);
    int64_t began_ms = clock_steady_ms();
    struct map visible = { 0 };
    for (size_t i = top->top; i < end; i++) {
        const struct job *job = &jobs->items[i];
        if (job->state != JOB_RUNNING)
            continue;
        const struct job_use *known = map_get_id(&top->job_uses, job->id);
        struct job_use *use = xmalloc(sizeof *use);
        *use = known && known->attempt == job->attempt ? *known : (struct job_use){ job->attempt };
        map_put_id(&visible, job->id, use);
        int64_t now_ms = clock_steady_ms();
        if (now_ms - began_ms < MAX_REFRESH_MS && now_ms - use->asked_ms >= INTERVAL_MS)
            ask(top, job, use);
    }
    map_free(&top->job_uses, free);
    top->job_uses = visible;
}
