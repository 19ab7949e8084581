/* attempts.h: the state of an attempt that has started. It holds resources on its nodes, and may be
 * suspended, resumed and told to stop. */
#pragma once

#include "core/lifecycle/state.h"

/* Gives the job a copy of the allocation. The job takes the resources of each node allocation that is not
 * marked as released, and starts to count against quotas. */
void attempts_attach(struct core *core, struct live_job *job, const struct allocation *record);
/* Undoes attempts_attach. It does nothing to a job that has not started. */
void attempts_detach(struct core *core, struct live_job *job);
void attempts_set_suspended(struct core *core, struct live_job *job, bool suspended);
/* Makes the job COMPLETING and tells its nodes to stop it. The attempt ends later, in runs.c, when every node
 * has reported. */
void attempts_stop(struct core *core, struct live_job *job, enum stop_cause cause);
