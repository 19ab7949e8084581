/* step_status.h: the worst status of a job's steps, which Slurm calls the job's derived exit code. */
#pragma once

#include "model/job.h"

void allocation_count_step_status(struct allocation *allocation, const struct outcome *outcome);
/* Returns the highest wait status of the steps that have ended: the exit code times 256, plus the signal. */
uint32_t job_worst_step_status(const struct job *job);
