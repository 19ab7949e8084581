#include "core/lifecycle/charges.h"

#include "core/policy/prediction.h"
#include "core/policy/quotas.h"

void charges_count_tasks(const struct live_job *job, int64_t change)
{
    planner_count_tasks(job->spec->queue, change);
}

static uint64_t in_cpus(const struct host *host, uint64_t amount, uint64_t total)
{
    return total ? (uint64_t)((double)host->hardware->cpus * (double)amount / (double)total) : 0;
}

/* A node allocation is weighed by the largest fraction of the node that it takes of any resource, expressed
 * in CPUs. One GPU out of four therefore costs a quarter of the node's CPUs. */
static uint64_t weight_of(const struct host *host, const struct node_alloc *alloc)
{
    uint64_t thousandths = gres_count(&alloc->gres, "gpu", NULL) * WHOLE_GPU + alloc->gpu_thousandths;
    uint64_t for_gpus =
        in_cpus(host, thousandths, gres_count(&host->hardware->gres, "gpu", NULL) * WHOLE_GPU);
    uint64_t for_memory = in_cpus(host, alloc->memory_bytes, host->hardware->memory_bytes);
    return MAX(alloc->cpus, MAX(for_gpus, for_memory));
}

struct maybe charges_billing(struct core *core, const struct job_spec *spec,
                             const struct allocation *allocation)
{
    const struct live_partition *partition =
        inventory_find_partition(&core->inventory, allocation->partition);
    if (!partition || !partition->settings.billing_weights)
        return (struct maybe){ 0 };
    AUTO_ARENA struct arena scratch = { 0 };
    struct job_size size = { .is_placed = true };
    vector_each (alloc, &allocation->node_allocs) {
        if (!alloc->on_user_node)
            job_size_add_node(&scratch, &size, alloc,
                              inventory_ensure_host(&core->inventory, alloc->node)->hardware);
    }
    return job_size_billing(&size, &spec->resources, partition->settings.billing_weights,
                            core->config->policy.bills_largest);
}

/* The caller frees the result with job_size_free. */
static struct job_size job_size_of(const struct live_job *job, const struct user_usage *user_usage)
{
    struct job_size size = { .limit_s = job->record.time_limit_s,
                             .billing_thousandths = job->record.billing_thousandths,
                             .is_placed = true,
                             .usage_factor_millionths =
                                 qos_usage_factor_millionths(user_usage->live_qos->record) };
    for (size_t i = 0; i < job->record.allocation->node_allocs.count; i++) {
        const struct node_use *use = &job->attempt->node_uses[i];
        /* A user's own node may claim any size, and the other users of the account must not pay for that. */
        if (use->alloc->on_user_node)
            continue;
        job_size_add_node(NULL, &size, use->alloc, use->host ? use->host->hardware : NULL);
        size.weight += use->host ? weight_of(use->host, use->alloc) : use->alloc->cpus;
    }
    /* A node's hardware may be replaced while the job runs. */
    vector_each (kind, &size.gpu_kinds)
        *kind = (struct gres){ "gpu", xstrdup(kind->type), kind->count, xstrdup(kind->model) };
    return size;
}

static void job_size_free(struct job_size *size)
{
    vector_each (kind, &size->gpu_kinds) {
        free_const(kind->type);
        free_const(kind->model);
    }
    vector_free(&size->gpu_kinds);
    vector_free(&size->node_names);
}

static void add(const struct running_job *running, const struct usage_sum *sum, int sign)
{
    user_usage_charge_account(running->user_usage, sum, sign);
    user_usage_charge_qos(running->user_usage, sum, sign);
    if (running->in_partition)
        user_usage_charge_qos(running->in_partition, sum, sign);
}

/* Returns how much of the attempt has been charged already. A job is charged each time that it changes
 * size. */
static int64_t settled_ms(const struct job *job)
{
    return job->allocation->before_resize ? (int64_t)job->allocation->before_resize->elapsed_ms : 0;
}

static void add_run(const struct running_job *running, int sign)
{
    int64_t start_ms = running->job->allocation->start_ms;
    struct usage_sum sum = usage_sum_of_run(&running->size, start_ms + settled_ms(running->job),
                                            start_ms + 1000 * running->size.limit_s);
    add(running, &sum, sign);
    usage_sum_clear(&sum);
}

void charges_set_measured(struct running_job *running, uint64_t measured_mb)
{
    if (measured_mb == running->measured_mb)
        return;
    /* The difference wraps around if the use has fallen. The sums are unsigned too, so they come out
     * right. */
    uint64_t change = measured_mb - running->measured_mb;
    add(running, &(struct usage_sum){ .taken[MEASURE_MEMORY_MB] = change, .measured_mb = change }, 1);
    running->measured_mb = measured_mb;
}

/* Tells the planner until when the job may hold its nodes. */
static void set_expected_end(struct core *core, struct running_job *running)
{
    const struct job *job = running->job;
    const struct allocation *allocation = job->allocation;
    bool suspended = allocation->suspended_since_ms.set;
    int64_t until_ms =
        MIN(allocation->start_ms + allocation->suspended_ms + 1000 * job->time_limit_s, NEVER_MS);
    if (job->state == JOB_COMPLETING)
        until_ms = MIN(until_ms, core->now_ms);
    else if (allocation->preemption.by && allocation->preemption.mode != PREEMPT_SUSPEND)
        until_ms = MIN(until_ms, allocation->preemption.at_ms);
    else if (suspended)
        until_ms = NEVER_MS;
    planner_set_end(core->planner, running, until_ms,
                    suspended && allocation->preemption.by && allocation->preemption.mode == PREEMPT_SUSPEND);
}

bool charges_draw_on_budget(const struct running_job *running)
{
    return running->size.limit_s >= DURATION_UNLIMITED &&
           quotas_have_budget(running->user_usage, running->in_partition);
}

void charges_attach(struct core *core, struct live_job *job)
{
    const struct allocation *allocation = job->record.allocation;
    struct queue *queue = planner_retain_queue(job->spec->queue);
    struct running_job *running = job->attempt->running = xmalloc(sizeof *running);
    /* The planner needs the partitions, so the inventory must have been laid out once. While jobs are being
     * restored the layout may go stale many times, but its partitions stay the same. */
    if (!core->inventory.generation)
        inventory_lay_out(&core->inventory);
    *running = (struct running_job){
        .job = &job->record,
        .node_uses = job->attempt->node_uses,
        .queue = queue,
        .user_usage = planner_user_usage(queue),
        .in_partition = planner_user_usage_in(
            core->planner, queue, inventory_find_partition(&core->inventory, allocation->partition)),
        .held = { &running->size.node_names, .for_account = true },
        .held_in_partition = { &running->size.node_names },
        .size = job_size_of(job, planner_user_usage(queue)),
    };
    user_usage_hold_nodes(running->user_usage, &running->held);
    if (running->in_partition) {
        running->in_partition->users++;
        user_usage_hold_nodes(running->in_partition, &running->held_in_partition);
    }
    running->predicted_s =
        prediction_of(&running->user_usage->record, running->size.cpus, running->size.limit_s);
    planner_add_running_job(core->planner, running);
    add_run(running, 1);
    set_expected_end(core, running);
    if (allocation->preemption.by && allocation->preemption.mode != PREEMPT_SUSPEND)
        vector_push(&core->policy->in_grace, job->record.id);
    if (!core->policy->budget_check_ms.set &&
        (charges_draw_on_budget(running) ||
         quotas_ease_with_time(running->user_usage, running->in_partition)))
        core->policy->budget_check_ms = maybe_of(core->now_ms + BUDGET_CHECK_MS);
}

void charges_detach(struct core *core, struct live_job *job)
{
    struct running_job *running = job->attempt->running;
    add_run(running, -1);
    user_usage_release_nodes(running->user_usage, &running->held);
    if (running->in_partition) {
        running->in_partition->users--;
        user_usage_release_nodes(running->in_partition, &running->held_in_partition);
    }
    planner_remove_running_job(core->planner, running);
    planner_release_queue(core->planner, running->queue);
    job_size_free(&running->size);
    free(running);
}

void charges_follow(struct core *core, struct live_job *job)
{
    struct running_job *running = job->attempt->running;
    struct allocation *allocation = job->attempt->record;
    if (allocation->preemption.mode == PREEMPT_SUSPEND && !allocation->suspended_since_ms.set)
        allocation->preemption = (struct preemption){ 0 };
    if (running->size.limit_s != job->record.time_limit_s) {
        add_run(running, -1);
        running->size.limit_s = job->record.time_limit_s;
        add_run(running, 1);
        core->plan_due = true;
    }
    if (job->attempt->unreleased)
        set_expected_end(core, running);
}

void charges_settle(struct core *core, struct live_job *job)
{
    const struct running_job *running = job->attempt->running;
    struct user_usage *user_usage = running->user_usage;
    uint64_t ran_ms = (uint64_t)MAX(job_elapsed_ms(&job->record, core->now_ms) - settled_ms(&job->record), 0);
    struct usage_sum used = usage_sum_of_past(&running->size, ran_ms);
    add(running, &used, 1);
    usage_sum_clear(&used);
    ledger_touch(&core->policy->ledger, user_usage);
    if (running->in_partition)
        ledger_touch(&core->policy->ledger, running->in_partition);
    /* Only a job that ran to its own end helps to predict the run time of the user's next job. */
    enum job_state state = job->record.state;
    if (state == JOB_COMPLETED || state == JOB_FAILED || state == JOB_TIMEOUT) {
        prediction_learn(&user_usage->record,
                         (struct past_run){ (uint32_t)running->size.cpus, running->size.limit_s,
                                            job_elapsed_ms(&job->record, core->now_ms) / 1000 });
        user_usage->ended_jobs++;
    }
}
