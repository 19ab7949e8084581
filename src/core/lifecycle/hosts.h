/* hosts.h: operations on a host, which is the core's record of one node. The files about nodes share them. */
#pragma once

#include "core/lifecycle/state.h"

/* Replaces the host's stored record with a copy of `record`, and marks it to be stored. */
void hosts_save(struct core *core, struct host *host, const struct node *record);
/* Removes the host from the core and from the store. No job may hold anything on the host. */
void hosts_forget(struct core *core, struct host *host);
/* Returns the ids of the jobs that have a node allocation on the host. Unlike the host's own list, the result
 * stays valid while those jobs end. */
u64_vector hosts_jobs(const struct host *host, struct arena *arena);
/* Returns the index of the job's node allocation on the host. The job must have one there. */
size_t hosts_alloc_of(const struct live_job *job, const struct host *host);
/* Returns whether the run belongs to a live attempt that has a node allocation on the host. `host` may be
 * NULL. */
bool hosts_should_run(const struct core *core, const struct host *host, const struct run_id *run);
/* Sets the reason that the node shows, and marks the reason as rota's own rather than an operator's. */
void hosts_set_reason(const struct core *core, struct node *record, const char *reason);
/* Gives up the host's node allocations, although the node has not confirmed that their processes have
 * stopped. */
void hosts_lose_jobs(struct core *core, struct host *host);
/* Tells the host's jobs to stop. They are requeued only when the node confirms the stop, or its lease runs
 * out. A job with --no-kill loses just this node, unless this is the job's first node. */
void hosts_evict_jobs(struct core *core, struct host *host);
/* Does the same to one of the jobs of a host that responds. */
void hosts_evict_job(struct core *core, const struct host *host, struct live_job *job);
bool hosts_job_outlives(const struct live_job *job, const struct host *host);
/* hosts_evict_jobs leaves the jobs that are too many for one slice as arrears. This evicts some more of them.
 */
void hosts_evict_more(struct core *core);
/* Finds the evictions that an earlier core left undone. */
void hosts_resume_evictions(struct core *core);
