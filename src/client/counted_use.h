/* counted_use.h: decides how much of a job counts in a report. A node that a user has joined may claim any
 * size, so the work done on such a node counts only in that user's own reports. */
#pragma once

#include "model/job.h"

bool job_counts_in_full(const struct job *job);
/* Returns the job itself, or a copy without the job's allocations on users' nodes. Returns NULL if nothing
 * of the job counts. */
const struct job *job_counted_part(struct arena *arena, const struct job *job);
