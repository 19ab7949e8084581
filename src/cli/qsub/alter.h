/* alter.h: qalter, as both dialects have it: a job's request is read again with more options. */
#pragma once

#include "cli/qsub/request.h"
#include "cli/qsub/selectors.h"

/* Fills the request as it was when the job was submitted, but for its script and variables. */
void alter_start(struct arena *arena, const struct job *job, struct qsub_request *request);
/* For what must be worked out again from the job's own words, which only its own dialect has. */
bool alter_check_dialect(const struct job *job, enum dialect dialect, struct error *err);
/* Orders whatever now differs from the pick's first job, and the parts of `changes` that are set already. */
bool alter_finish(struct cluster_cache *cache, const struct selector *selector, struct qsub_request *request,
                  struct job_changes changes, struct error *err);
