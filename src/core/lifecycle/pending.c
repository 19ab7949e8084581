#include "core/lifecycle/pending.h"

#include "core/lifecycle/access.h"
#include "core/lifecycle/arrays.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/endings.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/store_limit.h"
#include "core/lifecycle/tables.h"
#include "core/policy/priority.h"

/* An event may review this many jobs even if the slice's allowance is spent, so a small event is never put
 * off. */
enum {
    MIN_REVIEWS = 16
};

/* Returns the last moment at which the job could start and still finish by its deadline. */
static struct maybe last_start_ms(const struct job_spec *spec)
{
    int64_t needed_s = maybe_or(spec->min_time_s, maybe_or(spec->time_limit_s, 1));
    return spec->deadline_ms.set ? maybe_of(spec->deadline_ms.value - 1000 * needed_s) : spec->deadline_ms;
}

static enum job_reason obstacle(const struct core *core, const struct job *record, enum verdict verdict)
{
    if (record->hold != HOLD_NONE)
        return job_hold_reason(record);
    if (verdict != VERDICT_MET)
        return verdict == VERDICT_FAILED ? REASON_DEPENDENCY_NEVER : REASON_DEPENDENCY;
    return maybe_or(record->spec->begin_ms, 0) > core->now_ms ? REASON_BEGIN_TIME : REASON_NONE;
}

static void note_eligibility(struct core *core, struct live_job *job)
{
    struct job *record = &job->record;
    struct maybe eligible = { 0 };
    if (record->reason == REASON_BEGIN_TIME)
        eligible = record->spec->begin_ms;
    else if (record->reason == REASON_NONE)
        eligible = maybe_of(MIN(maybe_or(record->eligible_ms, INT64_MAX), core->now_ms));
    if (eligible.set != record->eligible_ms.set || eligible.value != record->eligible_ms.value)
        tables_touch_job(core, job);
    record->eligible_ms = eligible;
}

static void enter_queue(struct live_job *job)
{
    uint32_t task =
        ranges_empty(&job->block) ? (uint32_t)maybe_or(job->record.task, 0) : ranges_first(&job->block);
    job->entry = (struct queue_entry){ .priority = priority_of(job->record.spec),
                                       .task = task,
                                       .task_count = tables_task_count(job),
                                       .family = job_family(&job->record),
                                       .since_ms = job->record.eligible_ms.value };
    planner_enqueue(job->spec->queue, &job->entry);
}

/* Works out afresh why a pending job waits, and puts the job in its queue if nothing else holds it back. A
 * job that can never start may be ended and freed. */
static void review(struct core *core, struct live_job *job)
{
    job->unreviewed = false;
    if (job->attempt)
        return;
    queueing_withdraw(job);
    if (live_commands_will_cancel(core, job))
        return;
    if (arrays_gives_up_on(job)) {
        endings_finish(core, job, JOB_CANCELLED, REASON_MAX_FAILS);
        return;
    }
    if (job->record.het_size && het_jobs_lacks_part(core, job)) {
        /* A command that is still at work may be about to requeue the missing parts. */
        if (!live_commands_hold_back(core, job))
            endings_finish(core, job, JOB_CANCELLED, REASON_NONE);
        return;
    }
    enum job_reason refusal = access_apply(core, job);
    const struct job_spec *spec = job->record.spec;

    enum verdict verdict = dependencies_verdict(core, job);
    if (verdict == VERDICT_FAILED)
        mail_note(core, job, MAIL_INVALID_DEPEND);
    if (verdict == VERDICT_FAILED && maybe_or(spec->cancel_if_stranded, core->config->cancel_stranded)) {
        endings_finish(core, job, JOB_CANCELLED, REASON_DEPENDENCY_NEVER);
        return;
    }
    struct maybe wake_ms = last_start_ms(spec);
    if (wake_ms.set && wake_ms.value++ < core->now_ms) {
        endings_finish(core, job, JOB_DEADLINE, REASON_DEADLINE);
        return;
    }

    job->record.reason = obstacle(core, &job->record, verdict);
    if (job->record.reason == REASON_NONE)
        job->record.reason = refusal;
    int64_t store_wait_ms = job->record.reason == REASON_NONE ? store_limit_wait_ms(core, job) : 0;
    if (store_wait_ms) {
        job->record.reason = REASON_STORE_LIMIT;
        wake_ms = maybe_min(wake_ms, maybe_of(core->now_ms + store_wait_ms));
    }
    note_eligibility(core, job);
    if (job->record.reason == REASON_BEGIN_TIME)
        wake_ms = maybe_min(wake_ms, spec->begin_ms);
    tables_set_timer(core, job,
                     job->dependency ? maybe_min(wake_ms, job->dependency->next_delay_ms) : wake_ms);
    if (job->record.het_size)
        het_jobs_follow_review(core, job);
    else if (job->record.reason == REASON_NONE)
        enter_queue(job);
    else if (job->array)
        arrays_unpark(core, job->array);
}

static void review_by_id(struct core *core, uint64_t id)
{
    struct live_job *job = tables_find_job(core, id);
    if (!job || !job->unreviewed)
        return;
    core->arrears.reviews_allowed -= core->arrears.reviews_allowed > 0;
    job->record.waited = job_wait_times(&job->record, core->now_ms);
    review(core, job);
}

void pending_settle(struct core *core)
{
    access_follow_rules(core);
    for (size_t i = 0; i < core->unreviewed.count; i++) {
        if (i < MIN_REVIEWS || core->arrears.reviews_allowed)
            review_by_id(core, core->unreviewed.items[i]);
        else
            vector_push(&core->arrears.reviews, core->unreviewed.items[i]);
    }
    vector_free(&core->unreviewed);
}

void pending_review_more(struct core *core)
{
    struct arrears *arrears = &core->arrears;
    while (arrears->reviews_done < arrears->reviews.count && arrears->reviews_allowed)
        review_by_id(core, arrears->reviews.items[arrears->reviews_done++]);
    if (arrears->reviews_done == arrears->reviews.count) {
        vector_free(&arrears->reviews);
        arrears->reviews_done = 0;
    }
}

/* A change to one job may lead to the review of another, such as the block that it left. */
void pending_renew_allowance(struct core *core)
{
    core->arrears.changes_allowed = JOBS_PER_SLICE;
    core->arrears.reviews_allowed = 2 * (size_t)JOBS_PER_SLICE;
}

static enum job_reason reason_shown(struct core *core, const struct live_job *job)
{
    if (job->record.reason != REASON_NONE)
        return job->record.reason;
    if (job->record.het_size) {
        const struct live_job *blocker = het_jobs_blocker(core, job);
        if (blocker)
            return blocker->record.reason;
        job = het_jobs_first(core, job);
    }
    if (job->array && (job->parked || tables_is_throttled(job->array)))
        return REASON_ARRAY_THROTTLE;
    return job->entry.queue ? planner_reason(core->planner, &job->entry, core->now_ms) : REASON_NONE;
}

void pending_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view)
{
    view->reason = reason_shown(core, job);
    if (job->record.hold != HOLD_NONE)
        return;
    job = het_jobs_first(core, job);
    const struct queue_entry *entry = job->entry.queue ? &job->entry : NULL;
    struct start_estimate *estimate = arena_new(arena, struct start_estimate);
    uint32_t shown =
        planner_priority(core->planner, job->spec->queue, entry, view->priority, core->now_ms, estimate);
    view->priority = job->record.spec->priority.set ? view->priority : shown;
    if (entry && view->reason != REASON_ARRAY_THROTTLE)
        estimate->start_ms = planner_expected_start_ms(core->planner, entry, core->now_ms);
    view->estimate = entry ? estimate : NULL;
}
