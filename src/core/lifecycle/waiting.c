/* A pending job is held up by a hold, a dependency or its start time; failing those, it stands in line. */
#include "core/lifecycle/state.h"

#include "core/lifecycle/policy.h"
#include "core/policy/priority.h"

/* How many jobs one call of core_advance may start. */
enum {
    SLICE_STARTS = 256
};

void waiting_review_soon(struct core *core, struct live_job *job)
{
    if (!job->unreviewed)
        vector_push(&core->unreviewed, job->record.id);
    job->unreviewed = true;
}

void waiting_withdraw(struct core *core, struct live_job *job)
{
    if (job->parked) {
        heap_remove(&job->array->parked, &job->ticket.link);
        job->parked = false;
    } else if (job->ticket.queue) {
        planner_withdraw(&job->ticket);
        core->plan_due = true; /* It may have been keeping something back. */
    }
}

void waiting_apply_demand(struct live_job *job, const struct demand *demand)
{
    job->record.time_limit_s = demand->time_limit_s;
    job->record.memory = demand->memory;
    job->record.node_count = demand->node_count;
}

void waiting_refit(struct core *core, struct live_job *job)
{
    const struct demand *demand = planner_demand(core->planner, job->spec->queue);
    if (demand)
        waiting_apply_demand(job, demand);
}

/* The moment after which the job could not finish by its deadline. */
static struct maybe last_start_ms(const struct job_spec *spec)
{
    int64_t needed_s = maybe_or(spec->min_time_s, maybe_or(spec->time_limit_s, 1));
    return spec->deadline_ms.set ? maybe_of(spec->deadline_ms.value - 1000 * needed_s) : spec->deadline_ms;
}

static struct maybe sooner(struct maybe a, struct maybe b)
{
    return a.set && (!b.set || a.value < b.value) ? a : b;
}

static enum job_reason obstacle(const struct core *core, const struct job *record, enum verdict verdict)
{
    switch (record->hold) {
    case HOLD_NONE:
        break;
    case HOLD_USER:
        return REASON_HELD_USER;
    case HOLD_ADMIN:
        return REASON_HELD_ADMIN;
    case HOLD_AFTER_EXIT:
        return REASON_HELD_AFTER_EXIT;
    }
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

static void enter_line(struct core *core, struct live_job *job)
{
    uint32_t task =
        ranges_empty(&job->block) ? (uint32_t)maybe_or(job->record.task, 0) : ranges_first(&job->block);
    job->ticket = (struct ticket){ .priority = priority_of(job->record.spec),
                                   .task = task,
                                   .family = job_family(&job->record) };
    planner_enter(job->spec->queue, &job->ticket);
    core->plan_due = true;
}

void waiting_review(struct core *core, struct live_job *job)
{
    const struct job_spec *spec = job->record.spec;
    job->unreviewed = false;
    if (job->run)
        return;
    waiting_withdraw(core, job);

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
        enter_line(core, job);
    else if (job->array)
        arrays_unpark(core, job->array);
}

enum job_reason waiting_reason(struct core *core, const struct live_job *job)
{
    if (job->record.reason != REASON_NONE)
        return job->record.reason;
    if (job->array && (job->parked || arrays_throttled(job->array)))
        return REASON_ARRAY_THROTTLE;
    return job->ticket.queue ? planner_reason(core->planner, &job->ticket) : REASON_NONE;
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

void waiting_plan(struct core *core)
{
    size_t starts = 0;
    planner_begin(core->planner);
    for (struct ticket *ticket; starts < SLICE_STARTS && (ticket = planner_next(core->planner));) {
        AUTO_ARENA struct arena arena = { 0 };
        struct live_job *job = CONTAINER_OF(ticket, struct live_job, ticket);
        struct proposal proposal;
        if (job->array && arrays_throttled(job->array)) {
            planner_withdraw(ticket);
            heap_place(&job->array->parked, &ticket->link);
            job->parked = true;
        } else if (planner_propose(core->planner, ticket, &arena, &proposal)) {
            start_first_task(core, job, &proposal);
            core_settle(core);
            starts++;
        }
    }
    /* A start can free others to go, in a lane that this pass has given up, so one more pass follows it. */
    core->plan_due = starts > 0;
    planner_end(core->planner);
}

struct queue *waiting_acquire_queue(struct core *core, const struct job_spec *spec)
{
    struct shape shape = { text_or(spec->partition, ""), spec->resources, spec->time_limit_s,
                           spec->min_time_s };
    return planner_acquire_queue(core->planner, &shape);
}

void waiting_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view)
{
    (void)arena;
    view->reason = waiting_reason(core, job);
}

breach_vector waiting_breaches(struct core *core, const struct live_job *job, struct arena *arena)
{
    (void)core, (void)job, (void)arena;
    return (breach_vector){ 0 };
}

const struct reservation *waiting_reservation(struct core *core, const struct live_job *job)
{
    (void)core, (void)job;
    return NULL;
}

bool waiting_would_start(struct core *core, const struct live_job *job, const struct shape *shape)
{
    (void)job;
    AUTO_ARENA struct arena arena = { 0 };
    struct demand demand;
    struct placement placement;
    return demand_work_out(&arena, &core->inventory, shape, shape->partition, &demand,
                           &(struct error){ 0 }) &&
           placement_find(&arena, &demand, ROOM_FREE, 0, &placement);
}

bool waiting_is_ahead(const struct live_job *one, const struct live_job *other)
{
    return ticket_comes_before(&one->ticket.link, &other->ticket.link);
}
