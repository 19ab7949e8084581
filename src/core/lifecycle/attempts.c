#include "core/lifecycle/attempts.h"

#include "core/lifecycle/charges.h"
#include "core/lifecycle/het_jobs.h"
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
    bare.gpu_fault = NULL;
    bare.other_nodes_usage = bare.steps_usage = NULL;
    bare.steps = (step_vector){ 0 };
    struct live_attempt *attempt =
        xcalloc(1, sizeof *attempt + record->node_allocs.count * sizeof(struct node_use));
    attempt->record = record_clone(&allocation_type, &bare);
    attempt->record->outcome = clone_if_any(&outcome_type, record->outcome);
    attempt->record->other_nodes_usage = clone_if_any(&usage_type, record->other_nodes_usage);
    attempt->record->steps_usage = clone_if_any(&usage_type, record->steps_usage);
    attempt->record->gpu_fault = xstrdup(record->gpu_fault);
    attempt->record->steps = (step_vector){ 0 };
    vector_each (step, &record->steps)
        steps_attach(attempt, step);
    for (size_t i = 0; i < record->node_allocs.count; i++) {
        const struct node_alloc *alloc = &attempt->record->node_allocs.items[i];
        attempt->node_uses[i] = (struct node_use){ .alloc = alloc,
                                                   .partition = attempt->record->partition,
                                                   .job = job->record.id,
                                                   .cpus_lent = record->suspended_since_ms.set };
        if (!alloc->released)
            host_take(inventory_ensure_host(&core->inventory, alloc->node), &attempt->node_uses[i]);
        attempt->unreleased += !alloc->released;
    }
    job->attempt = attempt;
    job->record.allocation = attempt->record;
    count_running(core, job, true);
    charges_attach(core, job);
    unreserved_attach(core, attempt->running);
}

void attempts_detach(struct core *core, struct live_job *job)
{
    struct live_attempt *attempt = job->attempt;
    if (!attempt)
        return;
    for (size_t i = 0; i < attempt->record->node_allocs.count; i++)
        node_use_release(&attempt->node_uses[i]);
    count_running(core, job, false);
    unreserved_detach(core, attempt->running);
    charges_detach(core, job);
    steps_detach_all(attempt);
    free_const(attempt->record->outcome);
    free_const(attempt->record->other_nodes_usage);
    free_const(attempt->record->steps_usage);
    free_const(attempt->record->gpu_fault);
    free(attempt->record);
    free(attempt);
    job->attempt = NULL;
    job->record.allocation = NULL;
}

static void mark_suspended(struct core *core, struct live_job *job, bool suspended)
{
    struct allocation *allocation = job->attempt->record;
    if (allocation->suspended_since_ms.set)
        allocation->suspended_ms += MAX(core->now_ms - allocation->suspended_since_ms.value, 0);
    allocation->suspended_since_ms = suspended ? maybe_of(core->now_ms) : (struct maybe){ 0 };
    for (size_t i = 0; i < allocation->node_allocs.count; i++)
        node_use_lend_cpus(&job->attempt->node_uses[i], suspended);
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

static void stop_alone(struct core *core, struct live_job *job, enum stop_cause cause)
{
    struct allocation *allocation = job->attempt->record;
    bool would_run_again = allocation->stop_cause == STOP_REQUEUE || allocation->stop_cause == STOP_NODE_LOST;
    /* A script sees its srun fail well before the controller gives up the node that caused the failure. The
     * loss of the node therefore replaces the script's own failure as the cause. */
    bool failed_with_node = cause == STOP_NODE_LOST && allocation->stop_cause == STOP_NONE &&
                            allocation->outcome &&
                            (allocation->outcome->exit_code || allocation->outcome->signal);
    if (job->record.state != JOB_COMPLETING || (cause == STOP_CANCEL && would_run_again) || failed_with_node)
        allocation->stop_cause = cause;
    tables_touch_job(core, job);
    if (job->record.state == JOB_COMPLETING)
        return;
    job->record.state = JOB_COMPLETING;
    mark_suspended(core, job, false);
    tables_set_timer(core, job, (struct maybe){ 0 });
    messages_send_desired_states(core, job);
    messages_notify(core, job, true);
}

/* A part's nodes report their ends while the part is already stopping. Such a report tells the other parts
 * nothing new, unless a node was lost. */
void attempts_stop(struct core *core, struct live_job *job, enum stop_cause cause)
{
    bool is_news = job->record.state != JOB_COMPLETING || cause == STOP_NODE_LOST;
    stop_alone(core, job, cause);
    if (!job->record.het_size || !is_news || het_jobs_ends_alone(core, job))
        return;
    het_jobs_each (part, core, &job->record) {
        if (part != job && part->attempt)
            stop_alone(core, part, cause == STOP_NONE ? STOP_FINISHED : cause);
    }
}
