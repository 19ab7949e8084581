/* A pending job is held up by a hold, a dependency or its start time; failing those, it stands in line. */
#include "core/lifecycle/policy_state.h"

#include "core/policy/priority.h"

void pending_review_soon(struct core *core, struct live_job *job)
{
    if (!job->unreviewed)
        vector_push(&core->unreviewed, job->record.id);
    job->unreviewed = true;
}

void pending_withdraw(struct live_job *job)
{
    if (job->parked) {
        heap_remove(&job->array->parked, &job->entry.link);
        job->parked = false;
    } else {
        planner_withdraw(&job->entry);
    }
}

void pending_apply_demand(struct live_job *job, const struct demand *demand)
{
    job->record.time_limit_s = demand->time_limit_s;
    job->record.memory = demand->memory;
    job->record.node_count = demand->node_count;
}

void pending_refit(struct core *core, struct live_job *job)
{
    const struct demand *demand = planner_demand(core->planner, job->spec->queue);
    if (demand)
        pending_apply_demand(job, demand);
}

/* The moment after which the job could not finish by its deadline. */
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
        jobs_touch(core, job);
    record->eligible_ms = eligible;
}

static void enter_line(struct live_job *job)
{
    uint32_t task =
        ranges_empty(&job->block) ? (uint32_t)maybe_or(job->record.task, 0) : ranges_first(&job->block);
    job->entry = (struct queue_entry){ .priority = priority_of(job->record.spec),
                                       .task = task,
                                       .task_count = jobs_task_count(job),
                                       .family = job_family(&job->record),
                                       .since_ms = job->record.eligible_ms.value };
    planner_enter(job->spec->queue, &job->entry);
}

void pending_review(struct core *core, struct live_job *job)
{
    const struct job_spec *spec = job->record.spec;
    job->unreviewed = false;
    if (job->run)
        return;
    pending_withdraw(job);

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
    note_eligibility(core, job);
    if (job->record.reason == REASON_BEGIN_TIME)
        wake_ms = sooner(wake_ms, spec->begin_ms);
    jobs_set_timer(core, job, job->dependency ? sooner(wake_ms, job->dependency->next_delay_ms) : wake_ms);
    if (job->record.reason == REASON_NONE)
        enter_line(job);
    else if (job->array)
        arrays_unpark(core, job->array);
}

static enum job_reason reason_shown(struct core *core, const struct live_job *job)
{
    if (job->record.reason != REASON_NONE)
        return job->record.reason;
    if (job->array && (job->parked || arrays_throttled(job->array)))
        return REASON_ARRAY_THROTTLE;
    return job->entry.queue ? planner_reason(core->planner, &job->entry, core->now_ms) : REASON_NONE;
}

static void start_first_task(struct core *core, struct live_job *job, const struct proposal *proposal)
{
    if (!ranges_empty(&job->block)) {
        AUTO_RANGES struct ranges first = { 0 };
        ranges_add(&first, ranges_first(&job->block));
        job = arrays_split(core, job, &first);
    }
    runs_start(core, job, proposal);
}

/* How many of the job's tasks its array's throttle lets start. */
static uint32_t startable_tasks(const struct live_job *job)
{
    const struct live_array *array = job->array;
    if (!array || !array->throttle)
        return jobs_task_count(job);
    return MIN(jobs_task_count(job), array->throttle - MIN(array->running_members, array->throttle));
}

static void serve(struct core *core, struct live_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct proposal proposal;
    if (!startable_tasks(job)) {
        planner_withdraw(&job->entry);
        heap_place(&job->array->parked, &job->entry.link);
        job->parked = true;
        return;
    }
    switch (planner_propose(core->planner, &job->entry, startable_tasks(job), &arena, &proposal)) {
    case ADVICE_WAIT:
        return;
    case ADVICE_START:
        start_first_task(core, job, &proposal);
        break;
    case ADVICE_PREEMPT:
        vector_each (victim, &proposal.victims)
            preemption_begin(core, victim, job->record.id);
        break;
    }
    core_settle(core);
}

void pending_plan(struct core *core)
{
    planner_begin(core->planner, core->now_ms, core->plan_due);
    core->plan_due = false;
    for (struct queue_entry *entry; (entry = planner_next(core->planner));)
        serve(core, CONTAINER_OF(entry, struct live_job, entry));
    preemption_resume(core);
}

struct shape pending_shape_of(const struct job_spec *spec)
{
    return (struct shape){ text_or(spec->partition, ""),
                           spec->resources,
                           spec->time_limit_s,
                           spec->min_time_s,
                           spec->reservation,
                           spec->from_untrusted_host };
}

struct queue *pending_acquire_queue(struct core *core, const struct job_spec *spec)
{
    struct shape shape = pending_shape_of(spec);
    return planner_acquire_queue(
        core->planner, &shape, ledger_user_usage(&core->policy->ledger, spec->uid, spec->account, spec->qos));
}

void pending_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view)
{
    view->reason = reason_shown(core, job);
    if (job->record.hold != HOLD_NONE)
        return;
    const struct queue_entry *entry = job->entry.queue ? &job->entry : NULL;
    struct start_estimate *estimate = arena_new(arena, struct start_estimate);
    uint32_t shown =
        planner_priority(core->planner, job->spec->queue, entry, view->priority, core->now_ms, estimate);
    view->priority = job->record.spec->priority.set ? view->priority : shown;
    if (entry && view->reason != REASON_ARRAY_THROTTLE)
        estimate->start_ms = planner_expected_start_ms(core->planner, entry, core->now_ms);
    view->estimate = entry ? estimate : NULL;
}

bool pending_would_start(struct core *core, const struct live_job *job, const struct shape *shape)
{
    struct queue *queue = planner_acquire_queue(core->planner, shape, planner_user_usage(job->spec->queue));
    bool starts = planner_would_start(core->planner, &job->entry, queue, core->now_ms);
    planner_release_queue(core->planner, queue);
    return starts;
}
