/* step_layout.h: choosing the nodes, CPUs, memory and GPUs that a step gets from its job's allocation. */
#pragma once

#include "model/step_request.h"

/* Fills in the step's node allocations, in the arena, and which resources the step keeps from other steps.
 * Fails with ERR_BUSY if the job's other steps are in the way. Any other error means that the step could
 * never fit. */
bool step_layout_make(const struct allocation *allocation, const struct step_request *request,
                      struct arena *arena, struct job_step *step, struct error *err);
