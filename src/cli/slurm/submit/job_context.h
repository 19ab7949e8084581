/* job_context.h: the environment, limits and owner that Slurm's options give a job. */
#pragma once

#include "cli/slurm/submit/job_request.h"
#include "wire/requests.h"

/* Fills in the message's context, and its owner if the request names one. */
bool job_context_capture(struct arena *arena, const struct job_request *request,
                         struct submit_request *message, struct error *err);
