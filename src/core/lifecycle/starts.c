#include "core/lifecycle/starts.h"

#include "core/lifecycle/arrays.h"
#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/dependencies.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/mail.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/preemption.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/resizing.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

#include <assert.h>

enum {
    MAX_SERVED_PER_SLICE = 8 * JOBS_PER_SLICE
};

static void start_attempt(struct core *core, struct live_job *job, const struct proposal *proposal)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job_spec *spec = job->record.spec;
    struct allocation allocation = { .partition = proposal->demand->partition_name,
                                     .start_ms = core->now_ms,
                                     .awaits_prolog = core->config->controller_prolog,
                                     .borrows_cpus = proposal->demand->partition->settings.lends_cpus };
    vector_each (placed, &proposal->placement) {
        /* The planner only proposes a placement. Handing out resources that are not free would be a bug in
         * rota. */
        const struct host *host = placed->host;
        assert(host_is_usable(host) && host->used_cpus + placed->amounts.cpus <= host->hardware->cpus);
        assert(!placed->amounts.memory_bytes ||
               host->used_memory_bytes + placed->amounts.memory_bytes <= host->hardware->memory_bytes);
        struct node_alloc alloc = placement_alloc(&arena, proposal->demand, placed);
        vector_each (number, &alloc.gpus) {
            if (host->stored->gpus.items[*number].uuid)
                arena_push(&arena, &alloc.gpu_uuids,
                           arena_strdup(&arena, host->stored->gpus.items[*number].uuid));
        }
        arena_push(&arena, &allocation.node_allocs, alloc);
        if (host_end_ms(host) < maybe_or(allocation.nodes_end_ms, NEVER_MS))
            allocation.nodes_end_ms = maybe_of(host_end_ms(host));
    }
    if (spec->grows) {
        resizing_grow(core, job, &allocation);
        return;
    }
    queueing_withdraw(job);
    queueing_apply_demand(job, proposal->demand);
    if (spec->deadline_ms.set)
        job->record.time_limit_s =
            MIN(job->record.time_limit_s, (spec->deadline_ms.value - core->now_ms) / 1000);
    job->record.waited = job_wait_times(&job->record, core->now_ms);
    job->record.state = JOB_RUNNING;
    job->record.reason = REASON_NONE;
    job->record.node_count = (uint32_t)allocation.node_allocs.count;
    job->record.billing_thousandths = charges_billing(core, spec, &allocation);
    attempts_attach(core, job, &allocation);
    tables_touch_job(core, job);

    const struct job *snapshot = specs_snapshot_job(core, job);
    for (size_t i = 0; i < allocation.node_allocs.count; i++)
        messages_launch(core, job, snapshot, i);
    messages_notify(core, job, false);
    mail_note(core, job, MAIL_BEGIN);
    mail_follow_time_limit(core, job);
    dependencies_announce(core, job);
    if (job->array)
        dependencies_announce_array(core, job->array);
}

/* A heterogeneous job's first part starts last, because its launch describes all the parts. */
static void start_parts(struct core *core, struct live_job *job, const struct proposal *proposal)
{
    if (proposal->next_part)
        start_parts(core, tables_find_job(core, job->record.id + 1), proposal->next_part);
    start_attempt(core, job, proposal);
}

static void start_first_task(struct core *core, struct live_job *job, const struct proposal *proposal)
{
    if (!ranges_empty(&job->block)) {
        AUTO_RANGES struct ranges first = { 0 };
        ranges_add(&first, ranges_first(&job->block));
        job = arrays_split(core, job, &first);
    }
    start_parts(core, job, proposal);
}

/* Returns how many of the job's tasks its array's throttle would let start. */
static uint32_t startable_tasks(const struct live_job *job)
{
    const struct live_array *array = job->array;
    if (!array || !array->throttle)
        return tables_task_count(job);
    return MIN(tables_task_count(job), array->throttle - MIN(array->running_members, array->throttle));
}

/* A part that has yet to be reviewed may have been held or changed. Its review queues the job again. */
static bool has_unsettled_part(struct core *core, const struct live_job *job)
{
    het_jobs_each (part, core, &job->record) {
        if (part->unreviewed || live_commands_hold_back(core, part))
            return true;
    }
    return false;
}

/* Asks the planner what to do about one queued job, and does it. */
static void serve(struct core *core, struct live_job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct proposal proposal;
    if (job->record.het_size ? has_unsettled_part(core, job) : live_commands_hold_back(core, job)) {
        planner_withdraw(&job->entry);
        return;
    }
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
    pending_settle(core);
}

void starts_plan(struct core *core)
{
    planner_begin(core->planner, core->now_ms, core->plan_due);
    core->plan_due = false;
    /* The planner's slice does not count the jobs that are only taken out of its queues. */
    size_t served = 0;
    for (struct queue_entry *entry; (entry = planner_next(core->planner));) {
        serve(core, CONTAINER_OF(entry, struct live_job, entry));
        if (++served == MAX_SERVED_PER_SLICE || tables_has_arrears(core))
            break;
    }
    preemption_resume(core);
}
