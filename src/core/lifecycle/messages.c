#include "core/lifecycle/messages.h"

#include "base/duration.h"
#include "core/lifecycle/groups.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"

static struct run_id run_id_of(const struct live_job *job)
{
    return (struct run_id){ job->record.id, job->record.attempt };
}

static struct desired_state desired_state_for(const struct core *core, const struct live_job *job,
                                              size_t index)
{
    const struct allocation *allocation = job->record.allocation;
    const struct node_alloc *alloc = &allocation->node_allocs.items[index];
    struct desired_state desired = {
        run_id_of(job), core->epoch, allocation->stop_cause, allocation->suspended_since_ms.set, { 0 }
    };
    if (desired.stop == STOP_NONE && (allocation->outcome || alloc->leaving))
        desired.stop = STOP_FINISHED;
    desired.awaits_prolog = allocation->awaits_prolog;
    desired.memory_cap = job->attempt->node_uses[index].memory_cap;
    if (allocation->before_resize) {
        desired.cpus = alloc->cpus;
        desired.memory_bytes = alloc->memory_bytes;
    }
    if (job->record.time_limit_s < DURATION_UNLIMITED)
        desired.time_limit_ms = maybe_of(1000 * job->record.time_limit_s);
    return desired;
}

/* Scripts divide their work by the array's bounds, so a rerun of some tasks keeps the bounds of the whole. */
static struct array_bounds bounds_seen_by(const struct live_job *job)
{
    if (!job->array)
        return (struct array_bounds){ 0 };
    return job->record.spec->whole_array ? *job->record.spec->whole_array : job->array->shape;
}

void messages_launch(struct core *core, struct live_job *job, const struct job *snapshot, size_t alloc)
{
    if (!snapshot->requeueable && !job->record.allocation->unleased) {
        job->attempt->record->unleased = true;
        tables_touch_job(core, job);
    }
    struct launch_effect launch = { desired_state_for(core, job, alloc),
                                    groups_narrow_for_launch(core, snapshot, &core->changes.arena),
                                    (uint32_t)alloc, bounds_seen_by(job) };
    if (snapshot->het_size && !alloc && snapshot->spec->kind == JOB_BATCH)
        launch.variables = het_jobs_variables(core, job, &core->changes.arena);
    tables_emit(
        core, (struct effect){ EFFECT_LAUNCH, job->attempt->node_uses[alloc].alloc->node, .launch = launch });
}

void messages_send_desired_state(struct core *core, const struct live_job *job, size_t alloc)
{
    tables_emit(core, (struct effect){ EFFECT_DESIRED_STATE, job->attempt->node_uses[alloc].alloc->node,
                                       .desired = desired_state_for(core, job, alloc) });
    steps_repeat_stops(core, job, job->attempt->node_uses[alloc].alloc->node);
}

void messages_send_desired_states(struct core *core, const struct live_job *job)
{
    for (size_t i = 0; i < job->record.allocation->node_allocs.count; i++) {
        if (job->attempt->node_uses[i].host)
            messages_send_desired_state(core, job, i);
    }
}

void messages_signal(struct core *core, const struct live_job *job, struct run_signal signal)
{
    signal.run = run_id_of(job);
    signal.epoch = core->epoch;
    size_t nodes = signal.scope == SIGNAL_BATCH_SHELL ? 1 : job->record.allocation->node_allocs.count;
    for (size_t i = 0; i < nodes; i++) {
        if (job->attempt->node_uses[i].host)
            tables_emit(core, (struct effect){ EFFECT_SIGNAL, job->attempt->node_uses[i].alloc->node,
                                               .signal = signal });
    }
}

void messages_notify(struct core *core, const struct live_job *job, bool stopping)
{
    enum stop_cause stop = job->attempt ? job->record.allocation->stop_cause : STOP_CANCEL;
    if (job->record.spec->kind != JOB_BATCH || job->attempt)
        tables_emit(core,
                    (struct effect){ EFFECT_NOTIFY, .notification = { run_id_of(job), stopping, stop } });
}
