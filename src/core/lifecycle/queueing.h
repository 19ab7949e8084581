/* queueing.h: a pending job's link to the planner's queues. Jobs share a queue if they have the same owner,
 * account, QOS and shape. A shape is the part of a request that decides where a job fits. */
#pragma once

#include "core/lifecycle/state.h"

struct shape queueing_shape_of(const struct job_spec *spec);
/* Finds or makes the queue for the spec. The caller releases it with planner_release_queue. */
struct queue *queueing_acquire_queue(struct core *core, const struct job_spec *spec);
/* Takes the job out of its queue, or out of its array's parked members. */
void queueing_withdraw(struct live_job *job);
/* Sets the job's time limit, memory and node count from `demand`, which includes a partition's defaults. */
void queueing_apply_demand(struct live_job *job, const struct demand *demand);
/* Applies the demand of the first partition that could run the job, if any partition could. */
void queueing_refit(struct core *core, struct live_job *job);
/* Returns whether a queued job would start now if it had this shape. */
bool queueing_would_start(struct core *core, const struct live_job *job, const struct shape *shape);
