#include "core/lifecycle/attempts.h"

#include "core/lifecycle/charges.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/steps.h"
#include "core/lifecycle/tables.h"
#include "core/lifecycle/unreserved.h"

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

void attempts_attach(struct core *core, struct live_job *job, const struct allocation *record)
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
    unreserved_attach(core, run->running);
}

void attempts_detach(struct core *core, struct live_job *job)
{
    struct live_run *run = job->run;
    if (!run)
        return;
    for (size_t i = 0; i < run->record->node_allocs.count; i++)
        node_use_release(&run->node_uses[i]);
    count_running(core, job, false);
    unreserved_detach(core, run->running);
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

void attempts_set_suspended(struct core *core, struct live_job *job, bool suspended)
{
    mark_suspended(core, job, suspended);
    job->record.state = suspended ? JOB_SUSPENDED : JOB_RUNNING;
    core->plan_due = true;
    tables_touch_job(core, job);
    messages_send_desired_states(core, job);
    messages_notify(core, job, false);
    mail_follow_time_limit(core, job);
}

void attempts_stop(struct core *core, struct live_job *job, enum stop_cause cause)
{
    struct allocation *run = job->run->record;
    bool would_run_again = run->stop_cause == STOP_REQUEUE || run->stop_cause == STOP_NODE_LOST;
    /* A script sees its srun fail well before the controller gives up the node that caused the failure. The
     * loss of the node therefore replaces the script's own failure as the cause. */
    bool failed_with_node = cause == STOP_NODE_LOST && run->stop_cause == STOP_NONE && run->outcome &&
                            (run->outcome->exit_code || run->outcome->signal);
    if (job->record.state != JOB_COMPLETING || (cause == STOP_CANCEL && would_run_again) || failed_with_node)
        run->stop_cause = cause;
    tables_touch_job(core, job);
    if (job->record.state == JOB_COMPLETING)
        return;
    job->record.state = JOB_COMPLETING;
    mark_suspended(core, job, false);
    tables_set_timer(core, job, (struct maybe){ 0 });
    messages_send_desired_states(core, job);
    messages_notify(core, job, true);
}
