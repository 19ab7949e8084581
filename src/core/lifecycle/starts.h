/* starts.h: running the planner, and starting the jobs that it places. */
#pragma once

#include "core/lifecycle/state.h"

/* Runs one bounded slice of planning. It starts or preempts jobs as the planner proposes. */
void starts_plan(struct core *core);
