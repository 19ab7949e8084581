#include "core/lifecycle/preemption.h"

#include "core/lifecycle/attempts.h"
#include "core/lifecycle/charges.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/messages.h"
#include "core/lifecycle/tables.h"

#include <signal.h>

static void warn(struct core *core, const struct live_job *job)
{
    const struct limit_warning *own = &job->record.spec->limit_warning;
    struct run_signal signal = { .signal = SIGTERM, .scope = SIGNAL_EVERYTHING };
    if (own->signal) {
        signal.signal = own->signal;
        signal.scope = own->to_batch_shell ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS;
    }
    messages_signal(core, job, signal);
}

static void stop(struct core *core, struct live_job *job)
{
    attempts_stop(core, job, preemption_ending(&job->record) == PREEMPT_REQUEUE ? STOP_REQUEUE : STOP_CANCEL);
}

static void preempt(struct core *core, struct live_job *job, const struct victim *victim, uint64_t by)
{
    bool has_grace = victim->grace_s && victim->mode != PREEMPT_SUSPEND && job->record.state == JOB_RUNNING;
    int64_t at_ms = core->now_ms + (has_grace ? INT64_C(1000) * victim->grace_s : 0);
    job->attempt->record->preemption = (struct preemption){ by, victim->mode, at_ms };
    tables_touch_job(core, job);
    if (victim->mode == PREEMPT_SUSPEND) {
        attempts_set_suspended(core, job, true);
    } else if (has_grace) {
        warn(core, job);
        vector_push(&core->policy->in_grace, job->record.id);
        charges_follow(core, job);
    } else {
        stop(core, job);
    }
}

/* All the parts of a heterogeneous job are preempted in the manner of the first that is chosen. */
void preemption_begin(struct core *core, const struct victim *victim, uint64_t by)
{
    struct live_job *job = tables_find_job(core, victim->running->job->id);
    if (!job->record.het_size)
        preempt(core, job, victim, by);
    het_jobs_each (part, core, &job->record) {
        if (part->attempt && !part->record.allocation->preemption.by)
            preempt(core, part, victim, by);
    }
}

static struct live_job *in_grace(const struct core *core, uint64_t id)
{
    struct live_job *job = tables_find_job(core, id);
    return job && job->attempt && job->record.allocation->preemption.by && job->record.state != JOB_COMPLETING
               ? job
               : NULL;
}

void preemption_advance(struct core *core)
{
    u64_vector *ids = &core->policy->in_grace;
    size_t kept = 0;
    vector_each (id, ids) {
        struct live_job *job = in_grace(core, *id);
        if (job && job->record.allocation->preemption.at_ms <= core->now_ms)
            stop(core, job);
        else if (job)
            ids->items[kept++] = *id;
    }
    ids->count = kept;
}

struct maybe preemption_next_ms(const struct core *core)
{
    struct maybe next_ms = { 0 };
    vector_each (id, &core->policy->in_grace) {
        const struct live_job *job = in_grace(core, *id);
        if (job)
            next_ms = maybe_min(next_ms, maybe_of(job->record.allocation->preemption.at_ms));
    }
    return next_ms;
}

static bool is_preempting(void *core, uint64_t id)
{
    const struct live_job *job = tables_find_job(core, id);
    return job && planner_is_preempting(&job->entry);
}

void preemption_resume(struct core *core)
{
    for (struct running_job *running; (running = planner_resumable(core->planner, is_preempting, core));)
        attempts_set_suspended(core, tables_find_job(core, running->job->id), false);
}

enum preempt_mode preemption_ending(const struct job *job)
{
    const struct allocation *allocation = job->allocation;
    bool stopped_by_command = job->cancelled_by.set && allocation->stop_cause == STOP_CANCEL;
    if (!allocation->preemption.by || allocation->preemption.mode == PREEMPT_SUSPEND || stopped_by_command ||
        allocation->stop_cause == STOP_TIME_LIMIT)
        return PREEMPT_OFF;
    return allocation->preemption.mode == PREEMPT_REQUEUE && job->requeueable ? PREEMPT_REQUEUE
                                                                              : PREEMPT_CANCEL;
}
