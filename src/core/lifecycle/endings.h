/* endings.h: the functions of endings.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Ends the job for good and frees it. */
void endings_finish(struct core *core, struct live_job *job, enum job_state state, enum job_reason reason);
/* Settles an attempt whose node allocations are all released: the job is requeued, or finished. */
void endings_conclude(struct core *core, struct live_job *job);
/* Makes an ended job pending again. */
void endings_revive(struct core *core, const struct job *ended, const struct ended_jobs *ended_jobs,
                    enum hold hold);
