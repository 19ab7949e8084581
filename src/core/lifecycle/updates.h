/* updates.h: `scontrol update` and `qalter` on a live job. An update is checked whole before any of it is
 * made. */
#pragma once

#include "core/lifecycle/state.h"

/* Changes nothing. `task_count` is how many of the job's tasks the update names: fewer than all, if those
 * tasks will first be split from their block. */
bool updates_check(struct core *core, const struct caller *caller, struct live_job *job, uint32_t task_count,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs, struct error *err);
/* Makes an update that has passed updates_check, to all of the job's tasks. */
void updates_apply(struct core *core, const struct caller *caller, struct live_job *job,
                   const struct job_changes *changes, const struct ended_jobs *ended_jobs);
