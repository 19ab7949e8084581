/* job_context.h: the environment, limits and owner that Slurm's options give a job. */
#pragma once

#include "cli/slurm/submit/job_request.h"
#include "wire/requests.h"

/* Fills in the message's owner and groups, if the request names an owner. */
bool job_context_name_owner(struct arena *arena, const struct job_request *request,
                            struct submit_request *message, struct error *err);
/* Fills in a step's context. It never starts from a login shell's variables. */
bool job_context_for_step(struct arena *arena, const struct job_request *request, struct job_context *context,
                          struct error *err);
/* Fills in the message's context, and its owner if the request names one. */
bool job_context_capture(struct arena *arena, const struct job_request *request,
                         struct submit_request *message, struct error *err);
