/* counted_use.h: what a job adds to a report. A node that a user has joined may claim any size, so what runs
 * there counts only in that user's own reports. */
#pragma once

#include "model/job.h"

bool job_counts_in_full(const struct job *job);
/* The job, or a copy without its shares of such nodes, or NULL if that leaves nothing. */
const struct job *job_counted_part(struct arena *arena, const struct job *job);
