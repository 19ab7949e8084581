/* job.h: the API's handlers for one job or array: its details, findings, usage and output. */
#pragma once

#include "web/api/api_call.h"

/* Returns the summary of the job or array that `ref` names, made from `listing`. The caller owns the
 * summary. *sample is set to the listed job that stands for the rest, which is a waiting job if any waits. */
json_t *job_summarise(struct api_call *api, const struct job_ref *ref, const struct job_listing *listing,
                      const struct job **sample);
