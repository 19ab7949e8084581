/* job_context.h: gives a job the environment, the limits and the owner that Slurm's options ask for. */
#pragma once

#include "cli/slurm/submit/job_request.h"
#include "wire/requests.h"

/* Fills in the message's owner and groups, if the request names an owner. */
bool job_context_name_owner(struct arena *arena, const struct job_request *request,
                            struct submit_request *message, struct error *err);
/* Fills in a step's context. Unlike a batch job, a step never starts from the variables of a login shell. */
bool job_context_for_step(struct arena *arena, const struct job_request *request, struct job_context *context,
                          struct error *err);
/* Fills in the message's context, and its owner if the request names one. */
bool job_context_capture(struct arena *arena, const struct job_request *request,
                         struct submit_request *message, struct error *err);
