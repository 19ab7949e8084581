/* alter.h: the part of qalter that both dialects share. qalter rebuilds a job's request, applies the new
 * options to the request, and sends the differences. */
#pragma once

#include "cli/qsub/request.h"
#include "cli/qsub/selectors.h"

/* Fills the request as it was when the job was submitted, except for the script and the variables. */
void alter_start(struct arena *arena, const struct job *job, struct qsub_request *request);
/* Fails unless the job was submitted in `dialect`. Some changes must be worked out again from the job's
 * original options, which only the job's own dialect can read. */
bool alter_check_dialect(const struct job *job, enum dialect dialect, struct error *err);
/* Sends an update with every field that now differs from the selector's first job, and with the parts of
 * `changes` that are set already. */
bool alter_finish(struct cluster_cache *cache, const struct selector *selector, struct qsub_request *request,
                  struct job_changes changes, struct error *err);
