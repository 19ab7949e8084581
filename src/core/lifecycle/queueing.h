/* queueing.h: the functions of queueing.c. */
#pragma once

#include "core/lifecycle/state.h"

struct shape queueing_shape_of(const struct job_spec *spec);
struct queue *queueing_acquire_queue(struct core *core, const struct job_spec *spec);
/* Takes the job out of line. */
void queueing_withdraw(struct live_job *job);
/* Fills in the partition's defaults. */
void queueing_apply_demand(struct live_job *job, const struct demand *demand);
/* The same, from the first partition that could run the job, if any could. */
void queueing_refit(struct core *core, struct live_job *job);
/* Whether a job that stands in line would start now if it had this shape. */
bool queueing_would_start(struct core *core, const struct live_job *job, const struct shape *shape);
