#include "cli/slurm/listing/window.h"

#include <time.h>

static int64_t midnight_before(int64_t now_ms)
{
    time_t now = now_ms / 1000;
    struct tm date;
    localtime_r(&now, &date);
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    date.tm_isdst = -1;
    return mktime(&date) * INT64_C(1000);
}

struct window window_make(struct maybe since_ms, struct maybe until_ms, bool by_id, bool by_state,
                          int64_t now_ms)
{
    int64_t default_since_ms = by_state ? MIN(now_ms, maybe_or(until_ms, now_ms)) : midnight_before(now_ms);
    /* The window has an open end and does not end now, because the controller's clock may be ahead of this
     * host's clock. */
    int64_t default_until_ms = by_state && since_ms.set ? since_ms.value + 999 : INT64_MAX;
    return (struct window){ maybe_or(since_ms, by_id ? 0 : default_since_ms),
                            maybe_or(until_ms, default_until_ms) };
}

static bool overlaps(struct window window, int64_t from_ms, int64_t to_ms)
{
    return from_ms <= window.until_ms && to_ms >= window.since_ms;
}

/* Returns when the job was first free to start. The result is unset if the job has never been free to
 * start. */
static struct maybe eligible_since(const struct job *job)
{
    if (job->allocation)
        return maybe_of(MIN(maybe_or(job->eligible_ms, job->submit_ms), job->allocation->start_ms));
    return job->reason == REASON_BEGIN_TIME ? (struct maybe){ 0 } : job->eligible_ms;
}

bool window_holds(struct window window, const struct job *job)
{
    struct maybe eligible_ms = eligible_since(job);
    return eligible_ms.set && overlaps(window, eligible_ms.value, maybe_or(job->end_ms, INT64_MAX));
}

bool window_holds_in_states(struct window window, const struct job *job, uint32_t states)
{
    const struct allocation *allocation = job->allocation;
    struct maybe eligible_ms = eligible_since(job);
    int64_t end_ms = maybe_or(job->end_ms, INT64_MAX);
    if ((states & JOB_STATE_BIT(JOB_PENDING)) && eligible_ms.set &&
        overlaps(window, eligible_ms.value, allocation ? allocation->start_ms - 1 : end_ms))
        return true;
    if ((states & JOB_STATE_BIT(JOB_RUNNING)) && allocation && overlaps(window, allocation->start_ms, end_ms))
        return true;
    if ((states & JOB_STATE_BIT(JOB_SUSPENDED)) && allocation && allocation->suspended_since_ms.set &&
        overlaps(window, allocation->suspended_since_ms.value, end_ms))
        return true;
    return job_state_is_final(job->state) && (states & JOB_STATE_BIT(job->state)) &&
           overlaps(window, end_ms, end_ms);
}

void window_truncate(struct arena *arena, struct window window, struct job *job, int64_t now_ms)
{
    if (maybe_or(job->end_ms, now_ms) > window.until_ms)
        job->end_ms = maybe_of(window.until_ms);
    if (!job->allocation)
        return;
    struct allocation *allocation = arena_copy(arena, job->allocation, sizeof *allocation);
    allocation->start_ms = MIN(MAX(allocation->start_ms, window.since_ms), window.until_ms);
    job->allocation = allocation;
}
