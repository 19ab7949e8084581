/* alter.h: the part of qalter that both dialects share. qalter rebuilds a job's request, applies the new
 * options to the request, and sends the differences. */
#pragma once

#include "cli/qsub/job_actions.h"
#include "cli/qsub/request.h"

/* Fills the request as it was when the job was submitted, except for the script and the variables. */
void alter_start(struct arena *arena, const struct job *job, struct qsub_request *request);
/* Fails unless the job was submitted in `dialect`. Some changes must be worked out again from the job's
 * original options, which only the job's own dialect can read. */
bool alter_check_dialect(const struct job *job, enum dialect dialect, struct error *err);
/* Returns an update with every field that now differs from the job, and with the new dependency if that is
 * not NULL. */
const struct job_command *alter_finish(struct arena *arena, const struct job *job,
                                       struct qsub_request *request, const struct dependency *dependency);
