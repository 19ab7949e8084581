/* step_size.h: decides how many tasks a step has and what resources they get, from srun's options and from
 * the job. This file does no I/O. */
#pragma once

#include "model/step_request.h"

/* Shapes a step in a job that already exists. `typed` is what the command line asks for. `merged` is the
 * job's variables with the command line applied on top. An inherited value is dropped wherever it conflicts
 * with a typed value. */
void step_size_inherit(const struct resources *typed, const struct resources *merged,
                       struct step_request *step);
