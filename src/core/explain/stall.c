#include "core/explain/stall.h"

#include "core/explain/format.h"
#include "core/explain/thresholds.h"

/* The nodes' clocks for the limit start a little after the controller's. */
enum {
    LIMIT_MARGIN_MS = 1000
};

/* Returns the moment that is judged, which is now, or when the job reached its limit. */
static int64_t judged_at_ms(const struct job_facts *facts)
{
    const struct job *job = facts->job;
    if (!job->end_ms.set)
        return facts->now_ms;
    int64_t running_ms = job_elapsed_ms(job, facts->now_ms) - (int64_t)facts->usage.frozen_ms;
    return job->end_ms.value - MAX(running_ms - 1000 * job->time_limit_s, 0);
}

static bool was_stopped_with_job(const struct job_facts *facts, const struct job_step *step)
{
    return facts->job->end_ms.set && step->end_ms.value + LIMIT_MARGIN_MS >= judged_at_ms(facts);
}

static int64_t idle_ms(const struct job_facts *facts)
{
    int64_t idle = (int64_t)facts->usage.idle_ms;
    vector_each (usage, &facts->running_steps)
        idle = MIN(idle, (int64_t)usage->idle_ms);
    vector_each (step, &facts->steps)
        idle = MIN(idle, was_stopped_with_job(facts, step) ? (int64_t)step->outcome.usage.idle_ms
                                                           : judged_at_ms(facts) - step->end_ms.value);
    return idle;
}

/* A job may be busy on its GPUs alone, so it can be called idle only if all of them are measured. */
static bool is_fully_measured(const struct job_facts *facts)
{
    size_t gpus = 0;
    vector_each (alloc, &facts->job->allocation->node_allocs)
        gpus += alloc->gpus.count;
    return !facts->usage_is_partial && facts->usage.gpus >= gpus;
}

struct stall stall_of(const struct job_facts *facts)
{
    const struct job *job = facts->job;
    if ((job->state != JOB_RUNNING && job->state != JOB_TIMEOUT) || !job->allocation ||
        !is_fully_measured(facts))
        return (struct stall){ 0 };
    struct stall stall = { idle_ms(facts) };
    stall.is_stalled = facts->stall_time_s && stall.idle_ms >= 1000 * facts->stall_time_s;
    stall.is_reported =
        stall.is_stalled || (job->state == JOB_TIMEOUT && stall.idle_ms >= JUDGED_AFTER_MS &&
                             (double)stall.idle_ms >= HUNG_PART * (double)job_elapsed_ms(job, facts->now_ms));
    return stall;
}

static void add_waits(struct arena *arena, const struct usage *usage, string_vector *waits)
{
    string_vector lines = text_split(arena, usage->waits, "\n");
    vector_each (line, &lines)
        arena_push(arena, waits, *line);
}

void stall_describe(struct findings *findings, const struct job_facts *facts)
{
    string_vector waits = { 0 };
    vector_each (usage, &facts->running_steps)
        add_waits(findings->arena, usage, &waits);
    vector_each (step, &facts->steps) {
        if (was_stopped_with_job(facts, step))
            add_waits(findings->arena, &step->outcome.usage, &waits);
    }
    add_waits(findings->arena, &facts->usage, &waits);
    for (size_t i = 0; facts->for_owner && i < MIN(waits.count, MAX_LISTED); i++)
        findings_detail(findings, "%s", waits.items[i]);
    if (facts->job->state == JOB_TIMEOUT)
        findings_advise(findings, "Find out what it was waiting for, since it may have hung.");
    else if (facts->job->spec->kind != JOB_BATCH)
        findings_advise(findings, "If you no longer need it, give its resources back with `scancel %s`.",
                        format_job(facts->job).text);
    else
        findings_advise(findings,
                        "Unless it is meant to wait, it has hung. Look inside with `rota exec %s`, or end it "
                        "with `scancel %s`.",
                        format_job(facts->job).text, format_job(facts->job).text);
}

void stall_explain(struct findings *findings, const struct job_facts *facts)
{
    struct stall stall = stall_of(facts);
    if (!stall.is_stalled)
        return;
    findings_add(findings, "stalled", WEIGHT_ATTENTION,
                 facts->job->state == JOB_TIMEOUT ? "It did no work in its last %s."
                                                  : "It has done no work for %s.",
                 format_span(stall.idle_ms).text);
    stall_describe(findings, facts);
}
