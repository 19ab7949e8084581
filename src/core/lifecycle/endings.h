/* endings.h: deciding how an attempt has ended, and whether its job runs again.
 *
 * An attempt enters the history in the same set of changes in which it stops being live, so a job is always
 * listed by either squeue or sacct. */
#pragma once

#include "core/lifecycle/state.h"

/* Gives the job its final state, records it in the history and frees it. */
void endings_finish(struct core *core, struct live_job *job, enum job_state state, enum job_reason reason);
/* Requeues or finishes a job whose node allocations have all been released. The job may be freed. */
void endings_conclude(struct core *core, struct live_job *job);
/* Makes an ended job pending again, under its old id. */
void endings_revive(struct core *core, const struct job *ended, const struct ended_jobs *ended_jobs,
                    enum hold hold);
