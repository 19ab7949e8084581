/* pending.h: the functions of pending.c. */
#pragma once

#include "core/lifecycle/state.h"

void pending_settle(struct core *core);
/* Fills in the reason, the priority and the start estimate of a pending job's view. */
void pending_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view);
