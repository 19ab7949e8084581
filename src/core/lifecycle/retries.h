/* retries.h: the functions of retries.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Whether the job should go again after this ending, JOB_TIMEOUT or JOB_OUT_OF_MEMORY, and if so raises
 * `spec`, a copy of its own.
 */
bool retries_raise_request(struct core *core, const struct live_job *job, enum job_state ending,
                           struct job_spec *spec);
