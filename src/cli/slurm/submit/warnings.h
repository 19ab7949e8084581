/* warnings.h: what sbatch, salloc and srun all say about a request. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/job_request.h"
#include "model/job.h"

/* The status for a failure of the command's own: 1, unless SLURM_EXIT_ERROR says. */
int warnings_error_status(void);
/* The same for a job that --immediate gave up on, and SLURM_EXIT_IMMEDIATE. */
int warnings_busy_status(void);
/* Reports options that could not be read or used, and returns the exit status. */
int warnings_bad_request(const struct invocation *cmd, const struct error *err);
/* To a terminal, or with --verbose to any stderr. */
void warnings_print(const struct invocation *cmd, const struct job_request *request,
                    const string_vector *warnings);
/* The answer to --test-only. */
void warnings_trial(const struct invocation *cmd, uint64_t id, const struct allocation *trial);
