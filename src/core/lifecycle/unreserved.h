/* unreserved.h: running jobs that reserve no memory.
 *
 * Such a job counts at the use that its node measures and reports. The job also gets a memory cap from its
 * partition and its quotas. The node holds the job to that cap, and to the memory that other jobs leave
 * free. */
#pragma once

#include "core/lifecycle/state.h"

/* Schedules a revision of the caps. Call it when a memory quota, or the memory taken under one, may have
 * changed. */
void unreserved_revise_soon(struct core *core);
/* Gives a job that has just started its memory cap on each node where it reserves none. */
void unreserved_attach(struct core *core, struct running_job *running);
void unreserved_detach(struct core *core, struct running_job *running);
/* Recomputes the caps, and sends the nodes those that have changed. */
void unreserved_revise(struct core *core);
