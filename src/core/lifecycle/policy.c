#include "core/lifecycle/policy.h"

#include "core/lifecycle/state.h"

void policy_open(struct core *core)
{
    core->planner = planner_new(&core->inventory);
}

void policy_close(struct core *core)
{
    planner_free(core->planner);
}

void policy_advance(struct core *core)
{
    if (core->plan_due && !core->halted)
        waiting_plan(core);
}

struct maybe policy_next_advance_ms(const struct core *core)
{
    return (struct maybe){ core->plan_due && !core->halted, core->now_ms };
}

void policy_save(struct core *core)
{
    (void)core;
}
