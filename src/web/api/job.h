/* job.h: one job or array: what it is, why it fares as it does, and what it uses and writes. */
#pragma once

#include "web/api/api_call.h"

/* The summary of what `ref` names, from its listing. The caller owns it. *sample is the listed job that
 * stands for the rest: one that waits, if any does. */
json_t *job_summarise(struct api_call *api, const struct job_ref *ref, const struct job_listing *listing,
                      const struct job **sample);
