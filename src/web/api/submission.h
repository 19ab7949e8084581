/* submission.h: the body of POST /api/v1/jobs. Its options are sbatch's, read by sbatch's own tables. */
#pragma once

#include "wire/requests.h"

/* Unless its options say otherwise, the job starts in `home` with its owner's login environment. */
bool submission_read(struct bytes body, const char *home, struct arena *arena, struct submit_request *message,
                     struct error *err);
