/* step_layout.h: which part of its job's allocation a step gets. */
#pragma once

#include "model/step_request.h"

/* Fills in the step's shares, in the arena, and what it takes. ERR_BUSY if the run's other steps are in the
 * way; any other error means that it could never fit. */
bool step_layout_make(const struct allocation *run, const struct step_request *request, struct arena *arena,
                      struct job_step *step, struct error *err);
