/* What jobs count for: against quotas and fair share, and on their nodes' timelines. */
#include "core/lifecycle/policy_state.h"

#include "core/policy/prediction.h"
#include "core/policy/quotas.h"

enum {
    BUDGET_CHECK_MS = 10 * 1000
};

void charges_count_tasks(const struct live_job *job, int64_t change)
{
    planner_count_tasks(job->spec->queue, change);
}

static uint64_t in_cpus(const struct host *host, uint64_t amount, uint64_t total)
{
    return total ? (uint64_t)((double)host->hardware->cpus * (double)amount / (double)total) : 0;
}

/* A node allocation weighs the largest part of its node that it takes of anything, so a GPU costs its part of
 * the CPUs.
 */
static uint64_t weight_of(const struct host *host, const struct node_alloc *alloc)
{
    const gres_vector *offered = &host->hardware->gres;
    uint64_t weight = MAX(alloc->cpus, in_cpus(host, alloc->memory_bytes, host->hardware->memory_bytes));
    vector_each (gres, &alloc->gres) {
        if (gres_is_gpu(gres) || text_equal(gres->name, SHARD))
            weight = MAX(weight, in_cpus(host, gres_count(&alloc->gres, gres->name, NULL),
                                         gres_count(offered, gres->name, NULL)));
    }
    return weight;
}

static struct bulk bulk_of(const struct live_job *job)
{
    struct bulk bulk = { .limit_s = job->record.time_limit_s };
    for (size_t i = 0; i < job->record.run->node_allocs.count; i++) {
        const struct holding *holding = &job->run->holdings[i];
        /* A user's own node may claim any size, which the others in the account must not pay for. */
        if (holding->alloc->on_user_node)
            continue;
        bulk.nodes++;
        bulk.cpus += holding->alloc->cpus;
        bulk.gpus += gres_count(&holding->alloc->gres, "gpu", NULL);
        bulk.memory_bytes += holding->alloc->memory_bytes;
        bulk.weight += holding->host ? weight_of(holding->host, holding->alloc) : holding->alloc->cpus;
    }
    return bulk;
}

static void add(const struct charge *charge, const struct usage_sum *sum, int sign)
{
    claimant_charge_account(charge->claimant, sum, sign);
    claimant_charge_qos(charge->claimant, sum, sign);
    if (charge->in_partition)
        claimant_charge_qos(charge->in_partition, sum, sign);
}

/* A job that changes size is settled with each time. */
static int64_t settled_ms(const struct job *job)
{
    return job->run->before_resize ? (int64_t)job->run->before_resize->elapsed_ms : 0;
}

static void add_run(const struct charge *charge, int sign)
{
    struct usage_sum sum =
        usage_sum_of_run(&charge->bulk, charge->job->run->start_ms + settled_ms(charge->job));
    add(charge, &sum, sign);
}

void charges_set_measured(struct charge *charge, uint64_t measured_mb)
{
    if (measured_mb == charge->measured_mb)
        return;
    uint64_t change = measured_mb - charge->measured_mb; /* It wraps for a fall, as the sums then do. */
    add(charge, &(struct usage_sum){ .taken[MEASURE_MEMORY_MB] = change, .measured_mb = change }, 1);
    charge->measured_mb = measured_mb;
}

static void set_term(struct core *core, struct charge *charge)
{
    const struct job *job = charge->job;
    const struct allocation *run = job->run;
    bool suspended = run->suspended_since_ms.set;
    int64_t until_ms = MIN(run->start_ms + run->suspended_ms + 1000 * job->time_limit_s, NEVER_MS);
    if (job->state == JOB_COMPLETING)
        until_ms = MIN(until_ms, core->now_ms);
    else if (run->preemption.by && run->preemption.mode != PREEMPT_SUSPEND)
        until_ms = MIN(until_ms, run->preemption.at_ms);
    else if (suspended)
        until_ms = NEVER_MS;
    planner_set_term(core->planner, charge, until_ms,
                     suspended && run->preemption.by && run->preemption.mode == PREEMPT_SUSPEND);
}

static bool draws_on_budget(const struct charge *charge)
{
    return charge->bulk.limit_s >= DURATION_UNLIMITED &&
           quotas_have_budget(charge->claimant, charge->in_partition);
}

void charges_attach(struct core *core, struct live_job *job)
{
    const struct allocation *run = job->record.run;
    struct queue *queue = planner_retain_queue(job->spec->queue);
    struct charge *charge = job->run->charge = xmalloc(sizeof *charge);
    /* While jobs are restored the layout may go stale again and again, but its partitions stay the same. */
    if (!core->inventory.generation)
        inventory_lay_out(&core->inventory);
    *charge = (struct charge){
        .job = &job->record,
        .holdings = job->run->holdings,
        .queue = queue,
        .claimant = planner_claimant(queue),
        .in_partition = planner_claimant_in(core->planner, queue,
                                            inventory_find_partition(&core->inventory, run->partition)),
        .bulk = bulk_of(job),
    };
    if (charge->in_partition)
        charge->in_partition->users++;
    charge->predicted_s = prediction_of(&charge->claimant->record, charge->bulk.cpus, charge->bulk.limit_s);
    planner_add_charge(core->planner, charge);
    add_run(charge, 1);
    set_term(core, charge);
    unreserved_attach(core, charge);
    if (run->preemption.by && run->preemption.mode != PREEMPT_SUSPEND)
        vector_push(&core->policy->in_grace, job->record.id);
    if (!core->policy->budget_check_ms.set && draws_on_budget(charge))
        core->policy->budget_check_ms = maybe_of(core->now_ms + BUDGET_CHECK_MS);
}

void charges_detach(struct core *core, struct live_job *job)
{
    struct charge *charge = job->run->charge;
    unreserved_detach(core, charge);
    add_run(charge, -1);
    if (charge->in_partition)
        charge->in_partition->users--;
    planner_remove_charge(core->planner, charge);
    planner_release_queue(core->planner, charge->queue);
    free(charge);
}

void charges_follow(struct core *core, struct live_job *job)
{
    struct charge *charge = job->run->charge;
    struct allocation *run = job->run->record;
    if (run->preemption.mode == PREEMPT_SUSPEND && !run->suspended_since_ms.set)
        run->preemption = (struct preemption){ 0 };
    if (charge->bulk.limit_s != job->record.time_limit_s) {
        add_run(charge, -1);
        charge->bulk.limit_s = job->record.time_limit_s;
        add_run(charge, 1);
        core->plan_due = true;
    }
    if (job->run->unreleased)
        set_term(core, charge);
}

static void spend(struct spending *spending, const struct usage_sum *sum)
{
    spending->cpu_ms += sum->cpu_ms.base;
    spending->gpu_ms += sum->gpu_ms.base;
}

void charges_settle(struct core *core, struct live_job *job)
{
    const struct charge *charge = job->run->charge;
    struct claimant *claimant = charge->claimant;
    uint64_t ran_ms = (uint64_t)MAX(job_elapsed_ms(&job->record, core->now_ms) - settled_ms(&job->record), 0);
    const struct usage_sum used = { .cpu_ms.base = charge->bulk.cpus * ran_ms,
                                    .gpu_ms.base = charge->bulk.gpus * ran_ms,
                                    .ended_usage_ms = (double)charge->bulk.weight * (double)ran_ms };
    add(charge, &used, 1);
    spend(&claimant->record.of_account, &used);
    spend(&claimant->record.of_qos, &used);
    ledger_touch(&core->policy->ledger, claimant);
    if (charge->in_partition) {
        spend(&charge->in_partition->record.of_qos, &used);
        ledger_touch(&core->policy->ledger, charge->in_partition);
    }
    /* A job that was cut short from outside says nothing of the next one. */
    enum job_state state = job->record.state;
    if (state == JOB_COMPLETED || state == JOB_FAILED || state == JOB_TIMEOUT) {
        prediction_learn(&claimant->record,
                         (struct past_run){ (uint32_t)charge->bulk.cpus, charge->bulk.limit_s,
                                            job_elapsed_ms(&job->record, core->now_ms) / 1000 });
        claimant->lessons++;
    }
}

static bool is_overdrawn(const struct core *core, const struct charge *charge)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct quota_question question = { ON_START, charge->claimant, charge->in_partition, charge->bulk,
                                             1,        core->now_ms };
    breach_vector breaches = { 0 };
    bool overdrawn = false;
    quotas_check(&question, &scratch, &breaches);
    vector_each (breach, &breaches)
        overdrawn |= quota_is_budget(&breach->quota) && breach->used > breach->quota.most;
    return overdrawn;
}

void charges_check_budgets(struct core *core)
{
    core->policy->budget_check_ms.set = false;
    list_each (link, planner_charges(core->planner)) {
        const struct charge *charge = CONTAINER_OF(link, struct charge, link);
        if (charge->job->state == JOB_COMPLETING || !draws_on_budget(charge))
            continue;
        if (is_overdrawn(core, charge))
            runs_stop(core, jobs_find(core, charge->job->id), STOP_TIME_LIMIT);
        else
            core->policy->budget_check_ms = maybe_of(core->now_ms + BUDGET_CHECK_MS);
    }
}
