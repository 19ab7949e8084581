/* gpu_request.h: checks that the options by which a job or a step asks for GPUs agree with each other. */
#pragma once

#include "model/resources.h"

bool gpu_request_check_step(const struct resources *asked, struct error *err);
/* A job must also say all that a step could take from its job. */
bool gpu_request_check_job(const struct resources *asked, struct error *err);
