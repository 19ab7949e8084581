#include "cli/rota/nest/time_left.h"

#include "base/duration.h"

enum {
    /* A command that still runs this long after a submission is taken to be waiting for the job. */
    PATIENCE_MS = 10 * 1000,
    /* A job is not started for less than this. */
    LEAST_S = 10,
    /* A job that leaves less than this of a whole allocation unused would seldom start in time. */
    START_MARGIN_S = 10,
    LAST_MOMENTS_MS = 15 * 1000,
    /* The planner shortens a limit in steps of this size. */
    STEP_MS = 60 * 1000,
};

static int64_t seconds_left(const struct time_left *left)
{
    return (left->closing_ms - left->now_ms) / 1000;
}

static bool is_too_long(const struct time_left *left, const struct job *job)
{
    int64_t needed_s = maybe_or(job->spec->min_time_s, job->time_limit_s);
    return needed_s < DURATION_UNLIMITED && needed_s >= seconds_left(left);
}

static bool is_waiting(const struct job *job)
{
    return job->state == JOB_PENDING && job_hold_reason(job) == REASON_NONE &&
           job->reason != REASON_DEPENDENCY_NEVER && job->reason != REASON_PARTITION_CONFIG;
}

struct maybe time_left_minimum_s(const struct time_left *left, const struct job *job)
{
    if (!is_waiting(job) || !is_too_long(left, job) || seconds_left(left) < LEAST_S)
        return (struct maybe){ 0 };
    bool never_fits =
        job->time_limit_s > left->usable_s - START_MARGIN_S && job->time_limit_s <= left->whole_s;
    bool is_awaited =
        job->spec->kind != JOB_BATCH || (left->has_command && left->now_ms - job->submit_ms >= PATIENCE_MS);
    /* A high minimum keeps backfill from putting the job into a short gap. */
    return never_fits || is_awaited ? maybe_of(seconds_left(left) * 9 / 10) : (struct maybe){ 0 };
}

bool time_left_is_running_out(const struct time_left *left, const struct job *job)
{
    if (job->state != JOB_RUNNING || !job->spec->min_time_s.set ||
        job->time_limit_s >= maybe_or(job->spec->time_limit_s, 0))
        return false;
    int64_t end_ms = job->allocation->start_ms + 1000 * job->time_limit_s;
    return end_ms - left->now_ms < LAST_MOMENTS_MS && left->closing_ms - end_ms < STEP_MS + LAST_MOMENTS_MS;
}

bool time_left_needs_more(const struct time_left *left, const struct job *job)
{
    if (job->spec->kind != JOB_BATCH)
        return false;
    if (job->allocation)
        return job->requeueable;
    bool fits_another = job->time_limit_s <= left->whole_s || job->time_limit_s >= DURATION_UNLIMITED;
    bool waits_for_others = job->reason == REASON_DEPENDENCY || job->reason == REASON_BEGIN_TIME;
    /* The job's nodes may have been given back, or have left because it is closing time. */
    bool lost_its_nodes =
        job->reason == REASON_PARTITION_CONFIG && (left->has_shrunk || left->now_ms >= left->closing_ms);
    return (is_waiting(job) || lost_its_nodes) && fits_another && !waits_for_others;
}

bool time_left_may_start(const struct time_left *left, const struct job *job)
{
    return is_waiting(job) && (!is_too_long(left, job) || time_left_minimum_s(left, job).set);
}
