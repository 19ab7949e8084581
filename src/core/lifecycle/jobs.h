/* jobs.h: the functions of jobs.c. */
#pragma once

#include "core/lifecycle/state.h"

void jobs_set_spec(struct core *core, struct live_job *job, const struct job_spec *spec);
bool jobs_pass_filter(const struct live_job *job, const struct job_filter *filter);
/* Adds the job as pending, without its run or dependency. Its array must be live. */
struct live_job *jobs_add(struct core *core, const struct job *record);
void jobs_remove(struct core *core, struct live_job *job);
