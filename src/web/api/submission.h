/* submission.h: reads the body of POST /api/v1/jobs. The options in the body are sbatch's, and sbatch's
 * own tables parse them. */
#pragma once

#include "wire/requests.h"

/* Unless the options say otherwise, the job starts in `home` with its owner's login environment. */
bool submission_read(struct bytes body, const char *home, struct arena *arena, struct submit_request *message,
                     struct error *err);
