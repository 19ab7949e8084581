/* jobs.h: adding and removing live jobs, and keeping every count and index that includes them up to date. */
#pragma once

#include "core/lifecycle/state.h"

/* Gives the job a copy of `spec`, and takes the job out of its queue. `spec` may point into the job's old
 * spec. */
void jobs_set_spec(struct core *core, struct live_job *job, const struct job_spec *spec);
bool jobs_pass_filter(const struct live_job *job, const struct job_filter *filter);
/* Adds a job, counted as pending and without the record's allocation or dependency. The job's array, if it
 * has one, must be live. */
struct live_job *jobs_add(struct core *core, const struct job *record);
/* Frees the job, and records nothing in the history. endings_finish is the way to end a job. */
void jobs_remove(struct core *core, struct live_job *job);
