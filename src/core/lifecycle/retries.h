/* retries.h: the option --retry. A job that ran out of memory or time runs again with twice as much, or with
 * the most that it is allowed. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns whether the job should run again after `ending`, which is JOB_TIMEOUT or JOB_OUT_OF_MEMORY. If so,
 * the request in `spec` has been raised. `spec` must be a copy of the job's spec. */
bool retries_raise_request(struct core *core, const struct live_job *job, enum job_state ending,
                           struct job_spec *spec);
