/* retries.h: the option --retry. A job that ran out of memory, GPU memory or time runs again with twice as
 * much, or with the most that it is allowed. A job on whole GPUs moves to a larger model. */
#pragma once

#include "core/lifecycle/state.h"

enum shortage {
    SHORT_OF_TIME,
    SHORT_OF_MEMORY,
    SHORT_OF_GPU_MEMORY,
};

/* Returns whether the job should run again. If so, the request in `spec`, which must be a copy of the job's
 * spec, has been raised. If the job has tries left and cannot be given more, *refusal says why. The arena
 * holds whatever is new. */
bool retries_raise(struct core *core, const struct live_job *job, enum shortage shortage, struct arena *arena,
                   struct job_spec *spec, const char **refusal);
