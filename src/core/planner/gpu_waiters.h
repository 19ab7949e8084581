/* gpu_waiters.h: finds out whether any job is waiting for the GPUs that a running job holds. */
#pragma once

#include "core/planner/planner.h"

/* A job counts only if nothing but a lack of capacity keeps it waiting, and a node of the running job could
 * serve it but is short of the GPUs that it wants. */
bool gpu_waiters_exist(struct planner *planner, const struct running_job *running, int64_t now_ms);
