/* submission.h: reads the body of POST /api/v1/jobs. The options in the body are sbatch's, and sbatch's
 * own tables parse them. */
#pragma once

#include "cli/slurm/submit/batch_options.h"
#include "web/api/api_call.h"
#include "wire/requests.h"

/* Unless the options say otherwise, the job starts in `home` with its owner's login environment. */
bool submission_read(struct bytes body, const char *home, struct arena *arena, struct submit_request *message,
                     struct error *err);
/* Refuses the options that need a terminal or the caller's own files. */
bool submission_check_options(const struct batch_request *request, struct error *err);
/* Submits the job under the call's idempotency key, and sets the call's status. The caller owns the reply. */
json_t *submission_send(struct api_call *api, struct submit_request *message, struct error *err);
