/* step_shape.h: how many tasks a step has and on what, from srun's options and its job. No I/O. */
#pragma once

#include "model/step_request.h"

/* For a step in a job that was there before. `typed` is what the command line asks, and `merged` that over
 * what the job's variables say, which gives way wherever the two are at odds. */
void step_shape_inherit(const struct resources *typed, const struct resources *merged,
                        struct step_request *step);
