/* policy.h: the functions of policy.c. */
#pragma once

#include "core/lifecycle/state.h"

void policy_open(struct core *core); /* Makes the planner too. */
void policy_close(struct core *core);
/* Does what is due, and starts what can start, in a bounded slice. */
void policy_advance(struct core *core);
struct maybe policy_next_advance_ms(const struct core *core);
/* Adds what has been learnt to the changes. */
void policy_save(struct core *core);
