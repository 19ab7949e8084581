#include "core/lifecycle/queueing.h"

struct shape queueing_shape_of(const struct job_spec *spec)
{
    return (struct shape){ text_or(spec->partition, ""),
                           spec->resources,
                           spec->time_limit_s,
                           spec->min_time_s,
                           spec->reservation,
                           spec->from_untrusted_host };
}

struct queue *queueing_acquire_queue(struct core *core, const struct job_spec *spec)
{
    struct shape shape = queueing_shape_of(spec);
    return planner_acquire_queue(core->planner, &shape, ledger_job_usage(&core->policy->ledger, spec));
}

void queueing_withdraw(struct live_job *job)
{
    if (job->parked) {
        heap_remove(&job->array->parked, &job->entry.link);
        job->parked = false;
    } else {
        planner_withdraw(&job->entry);
    }
}

void queueing_apply_demand(struct live_job *job, const struct demand *demand)
{
    job->record.time_limit_s = demand->time_limit_s;
    job->record.memory = demand->memory;
    job->record.node_count = demand->node_count;
    job->record.billing_thousandths = demand->billing_thousandths;
}

void queueing_refit(struct core *core, struct live_job *job)
{
    const struct demand *demand = planner_demand(core->planner, job->spec->queue);
    if (demand)
        queueing_apply_demand(job, demand);
}

bool queueing_would_start(struct core *core, const struct live_job *job, const struct shape *shape)
{
    struct queue *queue = planner_acquire_queue(core->planner, shape, planner_user_usage(job->spec->queue));
    bool starts = planner_would_start(core->planner, &job->entry, queue, core->now_ms);
    planner_release_queue(core->planner, queue);
    return starts;
}
