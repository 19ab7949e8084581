/* An attempt holds a node allocation on each of its nodes until that node reports that its processes are
 * gone. */
#include "core/lifecycle/state.h"

#include "base/duration.h"
#include "base/text.h"

#include <assert.h>

static struct run_id run_id_of(const struct live_job *job)
{
    return (struct run_id){ job->record.id, job->record.attempt };
}

static void count_running(struct core *core, struct live_job *job, bool running)
{
    int change = running ? 1 : -1;
    core->counts.running += change;
    core->counts.pending -= change;
    inventory_count_licenses(&core->inventory, &job->record.spec->resources.licenses, running);
    if (job->array) {
        job->array->running_members += change;
        job->array->pending_members -= change;
    }
}

static void *clone_if_any(const struct record_type *type, const void *record)
{
    return record ? record_clone(type, record) : NULL;
}

void runs_attach(struct core *core, struct live_job *job, const struct allocation *record)
{
    struct allocation bare = *record;
    bare.outcome = NULL;
    bare.other_nodes_usage = bare.steps_usage = NULL;
    bare.steps = (step_vector){ 0 };
    struct live_run *run = xcalloc(1, sizeof *run + record->node_allocs.count * sizeof(struct node_use));
    run->record = record_clone(&allocation_type, &bare);
    run->record->outcome = clone_if_any(&outcome_type, record->outcome);
    run->record->other_nodes_usage = clone_if_any(&usage_type, record->other_nodes_usage);
    run->record->steps_usage = clone_if_any(&usage_type, record->steps_usage);
    run->record->steps = (step_vector){ 0 };
    vector_each (step, &record->steps)
        steps_attach(run, step);
    for (size_t i = 0; i < record->node_allocs.count; i++) {
        const struct node_alloc *alloc = &run->record->node_allocs.items[i];
        run->node_uses[i] = (struct node_use){ .alloc = alloc,
                                               .partition = run->record->partition,
                                               .job = job->record.id,
                                               .cpus_lent = record->suspended_since_ms.set };
        if (!alloc->released)
            host_take(inventory_ensure_host(&core->inventory, alloc->node), &run->node_uses[i]);
        run->unreleased += !alloc->released;
    }
    job->run = run;
    job->record.run = run->record;
    count_running(core, job, true);
    charges_attach(core, job);
}

void runs_detach(struct core *core, struct live_job *job)
{
    struct live_run *run = job->run;
    if (!run)
        return;
    for (size_t i = 0; i < run->record->node_allocs.count; i++)
        node_use_release(&run->node_uses[i]);
    count_running(core, job, false);
    charges_detach(core, job);
    steps_detach_all(run);
    free_const(run->record->outcome);
    free_const(run->record->other_nodes_usage);
    free_const(run->record->steps_usage);
    free(run->record);
    free(run);
    job->run = NULL;
    job->record.run = NULL;
}

static struct desired_state desired_state_for(const struct core *core, const struct live_job *job,
                                              size_t index)
{
    const struct allocation *run = job->record.run;
    const struct node_alloc *alloc = &run->node_allocs.items[index];
    struct desired_state desired = {
        run_id_of(job), core->epoch, run->stop_cause, run->suspended_since_ms.set, { 0 }
    };
    if (desired.stop == STOP_NONE && (run->outcome || alloc->leaving))
        desired.stop = STOP_FINISHED;
    desired.memory_cap = job->run->node_uses[index].memory_cap;
    if (run->before_resize) {
        desired.cpus = alloc->cpus;
        desired.memory_bytes = alloc->memory_bytes;
    }
    if (job->record.time_limit_s < DURATION_UNLIMITED)
        desired.time_limit_ms = maybe_of(1000 * job->record.time_limit_s);
    return desired;
}

void runs_launch(struct core *core, struct live_job *job, const struct job *snapshot, size_t alloc)
{
    if (!snapshot->requeueable && !job->record.run->unleased) {
        job->run->record->unleased = true;
        jobs_touch(core, job);
    }
    struct launch_effect launch = { desired_state_for(core, job, alloc), snapshot, (uint32_t)alloc,
                                    job->array ? job->array->shape : (struct array_shape){ 0 } };
    core_emit(core,
              (struct effect){ EFFECT_LAUNCH, job->run->node_uses[alloc].alloc->node, .launch = launch });
}

void runs_send_desired_state(struct core *core, const struct live_job *job, size_t alloc)
{
    core_emit(core, (struct effect){ EFFECT_DESIRED_STATE, job->run->node_uses[alloc].alloc->node,
                                     .desired = desired_state_for(core, job, alloc) });
    steps_repeat_stops(core, job, job->run->node_uses[alloc].alloc->node);
}

void runs_notify(struct core *core, const struct live_job *job, bool stopping)
{
    enum stop_cause stop = job->run ? job->record.run->stop_cause : STOP_CANCEL;
    if (job->record.spec->kind != JOB_BATCH || job->run)
        core_emit(core, (struct effect){ EFFECT_NOTIFY, .notification = { run_id_of(job), stopping, stop } });
}

void runs_send_desired_states(struct core *core, const struct live_job *job)
{
    for (size_t i = 0; i < job->record.run->node_allocs.count; i++) {
        if (job->run->node_uses[i].host)
            runs_send_desired_state(core, job, i);
    }
}

void runs_signal(struct core *core, const struct live_job *job, struct run_signal signal)
{
    signal.run = run_id_of(job);
    signal.epoch = core->epoch;
    size_t nodes = signal.scope == SIGNAL_BATCH_SHELL ? 1 : job->record.run->node_allocs.count;
    for (size_t i = 0; i < nodes; i++) {
        if (job->run->node_uses[i].host)
            core_emit(core,
                      (struct effect){ EFFECT_SIGNAL, job->run->node_uses[i].alloc->node, .signal = signal });
    }
}

void runs_start(struct core *core, struct live_job *job, const struct proposal *proposal)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job_spec *spec = job->record.spec;
    struct allocation run = { .partition = proposal->demand->partition_name,
                              .start_ms = core->now_ms,
                              .borrows_cpus = proposal->demand->partition->settings.lends_cpus };
    vector_each (placed, &proposal->placement) {
        /* The planner only proposes. Handing out what is not free would be our own bug. */
        const struct host *host = placed->host;
        assert(host_is_usable(host) && host->used_cpus + placed->amounts.cpus <= host->hardware->cpus);
        assert(!placed->amounts.memory_bytes ||
               host->used_memory_bytes + placed->amounts.memory_bytes <= host->hardware->memory_bytes);
        arena_push(&arena, &run.node_allocs, placement_alloc(&arena, proposal->demand, placed));
    }
    if (spec->grows) {
        resizing_grow(core, job, &run);
        return;
    }
    pending_withdraw(job);
    pending_apply_demand(job, proposal->demand);
    if (spec->deadline_ms.set)
        job->record.time_limit_s =
            MIN(job->record.time_limit_s, (spec->deadline_ms.value - core->now_ms) / 1000);
    job->record.waited = job_wait_times(&job->record, core->now_ms);
    job->record.state = JOB_RUNNING;
    job->record.reason = REASON_NONE;
    job->record.node_count = (uint32_t)run.node_allocs.count;
    runs_attach(core, job, &run);
    jobs_touch(core, job);

    const struct job *snapshot = jobs_snapshot(core, job);
    for (size_t i = 0; i < run.node_allocs.count; i++)
        runs_launch(core, job, snapshot, i);
    runs_notify(core, job, false);
    mail_note(core, job, MAIL_BEGIN);
    mail_watch_time(core, job);
    dependencies_announce(core, job);
    if (job->array)
        dependencies_announce_array(core, job->array);
}

static void mark_suspended(struct core *core, struct live_job *job, bool suspended)
{
    struct allocation *run = job->run->record;
    if (run->suspended_since_ms.set)
        run->suspended_ms += MAX(core->now_ms - run->suspended_since_ms.value, 0);
    run->suspended_since_ms = suspended ? maybe_of(core->now_ms) : (struct maybe){ 0 };
    for (size_t i = 0; i < run->node_allocs.count; i++)
        node_use_lend_cpus(&job->run->node_uses[i], suspended);
    charges_follow(core, job);
}

void runs_set_suspended(struct core *core, struct live_job *job, bool suspended)
{
    mark_suspended(core, job, suspended);
    job->record.state = suspended ? JOB_SUSPENDED : JOB_RUNNING;
    core->plan_due = true;
    jobs_touch(core, job);
    runs_send_desired_states(core, job);
    runs_notify(core, job, false);
    mail_watch_time(core, job);
}

void runs_stop(struct core *core, struct live_job *job, enum stop_cause cause)
{
    struct allocation *run = job->run->record;
    bool would_run_again = run->stop_cause == STOP_REQUEUE || run->stop_cause == STOP_NODE_LOST;
    /* A script sees its srun fail well before the controller gives up the node that was the cause. */
    bool failed_with_node = cause == STOP_NODE_LOST && run->stop_cause == STOP_NONE && run->outcome &&
                            (run->outcome->exit_code || run->outcome->signal);
    if (job->record.state != JOB_COMPLETING || (cause == STOP_CANCEL && would_run_again) || failed_with_node)
        run->stop_cause = cause;
    jobs_touch(core, job);
    if (job->record.state == JOB_COMPLETING)
        return;
    job->record.state = JOB_COMPLETING;
    mark_suspended(core, job, false);
    jobs_set_timer(core, job, (struct maybe){ 0 });
    runs_send_desired_states(core, job);
    runs_notify(core, job, true);
}

static void release(struct core *core, struct live_job *job, size_t alloc, enum stop_cause cause)
{
    steps_leave_node(core, job, job->run->node_uses[alloc].alloc->node, cause);
    node_use_release(&job->run->node_uses[alloc]);
    job->run->record->node_allocs.items[alloc].released = true;
    job->run->unreleased--;
    core->plan_due = true;
    jobs_touch(core, job);
}

/* A node that was down had given notification, or an operator had taken it out, so the job cannot be the
 * cause. */
static void count_lost_node(struct live_job *job, size_t alloc)
{
    const struct allocation *run = job->record.run;
    bool ends_attempt =
        !run->node_allocs.items[alloc].leaving && (alloc == 0 || !job->record.spec->survives_node_loss);
    if (ends_attempt && run->stop_cause == STOP_NONE && !job->run->node_uses[alloc].host->stored->down)
        job->record.nodes_lost++;
}

void runs_lose_alloc(struct core *core, struct live_job *job, size_t alloc)
{
    count_lost_node(job, alloc);
    release(core, job, alloc,
            job->record.run->node_allocs.items[alloc].leaving ? STOP_CANCEL : STOP_NODE_LOST);
    if (resizing_drop_if_given_back(core, job, alloc))
        return;
    if (alloc == 0 || !job->record.spec->survives_node_loss)
        runs_stop(core, job, STOP_NODE_LOST);
    if (!job->run->unreleased)
        endings_conclude(core, job);
}

void runs_release_unused_alloc(struct core *core, struct live_job *job, size_t alloc)
{
    release(core, job, alloc, STOP_FINISHED);
    if (!job->run->unreleased)
        endings_conclude(core, job);
}

/* A node may have been told to stop by a controller whose record of that was lost, so its word counts too. */
static enum stop_cause cause_reported(const struct run_exit *report)
{
    bool credible = report->stop == STOP_CANCEL || report->stop == STOP_TIME_LIMIT ||
                    report->stop == STOP_REQUEUE || report->stop == STOP_NODE_LOST;
    return credible ? report->stop : STOP_NONE;
}

void runs_add_usage(const struct usage **total, const struct usage *part,
                    void (*add)(struct usage *, const struct usage *))
{
    if (part->source == USAGE_NONE && !usage_cpu_us(part))
        return;
    const struct usage *earlier = *total;
    struct usage sum = earlier ? *earlier : (struct usage){ 0 };
    add(&sum, part);
    *total = record_clone(&usage_type, &sum);
    free_const(earlier);
}

void runs_keep_series(struct core *core, const struct run_exit *report)
{
    struct arena *arena = &core->changes.arena;
    if (report->series && report->series->points.count <= USAGE_SERIES_MAX_POINTS)
        arena_push(
            arena, &core->changes.series,
            (struct run_series){ report->run, record_copy(arena, &usage_series_type, report->series) });
}

static void take_report(struct core *core, struct live_job *job, size_t alloc, const struct run_exit *report)
{
    enum stop_cause cause = cause_reported(report);
    bool has_script = alloc == 0 && job->record.spec->kind == JOB_BATCH;
    bool gives_outcome = alloc == 0 && !job->record.run->outcome;
    runs_keep_series(core, report);
    if (!gives_outcome)
        runs_add_usage(&job->run->record->other_nodes_usage, &report->outcome.usage, usage_add_node);
    bool unbidden = !has_script && cause == STOP_NONE; /* Only a script may end of its own accord. */
    if ((unbidden || job->record.run->node_allocs.items[alloc].leaving) &&
        job->record.state != JOB_COMPLETING) {
        runs_lose_alloc(core, job, alloc);
        return;
    }
    release(core, job, alloc, cause == STOP_NONE ? STOP_FINISHED : cause);
    if (gives_outcome) {
        int64_t ran_ms = MAX(core->now_ms - job->record.run->start_ms, 0);
        job->run->record->outcome = record_clone(&outcome_type, &report->outcome);
        job->record.end_ms = maybe_of(core->now_ms - MIN(MAX(report->ended_ago_ms, 0), ran_ms));
    }
    runs_stop(core, job, cause);
    if (!job->run->unreleased)
        endings_conclude(core, job);
}

void core_run_exited(struct core *core, int64_t now_ms, const char *node, const struct run_exit *report)
{
    core_begin(core, now_ms);
    core_emit(core, (struct effect){ EFFECT_ACK, node, .ack = report->run });
    struct live_job *job = jobs_find(core, report->run.job);
    if (!job || !job->run || job->record.attempt != report->run.attempt)
        return;
    if (report->run.step.set) {
        steps_take_report(core, job, node, report);
        return;
    }
    for (size_t i = 0; i < job->record.run->node_allocs.count; i++) {
        const struct node_use *use = &job->run->node_uses[i];
        if (use->host && text_equal(use->alloc->node, node)) {
            take_report(core, job, i, report);
            break;
        }
    }
    core_settle(core);
}
