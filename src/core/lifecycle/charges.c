#include "core/lifecycle/policy.h"

void charges_count_tasks(struct core *core, const struct live_job *job, int64_t change)
{
    (void)core, (void)job, (void)change;
}

void charges_attach(struct core *core, struct live_job *job)
{
    (void)core, (void)job;
}

void charges_detach(struct core *core, struct live_job *job)
{
    (void)core, (void)job;
}

void charges_follow(struct core *core, struct live_job *job)
{
    (void)core, (void)job;
}

void charges_settle(struct core *core, struct live_job *job)
{
    (void)core, (void)job;
}
