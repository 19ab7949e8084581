/* censor.h: removes from a job's records what only its owner and operators may read.
 *
 * Scripts, environments and command lines may hold secrets. Other users see no more of a command line than
 * the job's default name shows, which command_line.h defines. */
#pragma once

#include "model/job.h"

/* Points the job at censored copies of its spec and allocation, which are made in the arena. The originals
 * are left as they are. */
void censor_job(struct job *job, struct arena *arena);
/* Each of these two changes only the struct that it is given, and nothing that the struct points to. */
void censor_step(struct job_step *step);
void censor_usage(struct usage *usage);
