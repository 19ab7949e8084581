/* het_jobs.h: the core's interface for heterogeneous jobs. */
#pragma once

#include "core/core.h"

/* Works like core_submit. Either all the parts are accepted, with consecutive ids, or none is. The admission
 * has the first part's id and trial. */
bool core_submit_parts(struct core *core, int64_t now_ms, const struct caller *caller,
                       const submission_vector *parts, const struct ended_jobs *ended_jobs, bool test_only,
                       struct arena *arena, struct admission *admission, struct error *err);
/* Returns views of the live parts of the job's heterogeneous job, in order. For any other job, the list is
 * empty. */
job_vector core_list_parts(struct core *core, const struct job *job, struct arena *arena);
