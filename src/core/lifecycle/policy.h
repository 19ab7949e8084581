/* policy.h: the periodic work of scheduling. It decays usage, checks budgets, advances reservations and
 * preemptions, revises memory caps, and then runs the planner. */
#pragma once

#include "core/lifecycle/state.h"

/* Makes the ledger of accounts and the planner. */
void policy_open(struct core *core);
void policy_close(struct core *core);
/* Does the work that is due, and starts the jobs that can start. One call does a bounded amount of work. */
void policy_advance(struct core *core);
struct maybe policy_next_advance_ms(const struct core *core);
/* Adds the usage records that have changed to the changes. */
void policy_save(struct core *core);
