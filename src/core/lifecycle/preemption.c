#include "core/lifecycle/policy.h"

enum preempt_mode preemption_ending(const struct job *job)
{
    const struct job_run *run = job->run;
    if (!run->preemption.by || run->preemption.mode == PREEMPT_SUSPEND || job->cancelled_by.set ||
        run->stop_cause == STOP_TIME_LIMIT)
        return PREEMPT_OFF;
    return run->preemption.mode == PREEMPT_REQUEUE && job->requeueable ? PREEMPT_REQUEUE : PREEMPT_CANCEL;
}
