/* warnings.h: prints the warnings and errors about a request that sbatch, salloc and srun share, and chooses
 * their exit statuses. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/job_request.h"
#include "model/job.h"

/* Returns the exit status for a failure of the command itself. The status is 1 unless SLURM_EXIT_ERROR gives
 * another. */
int warnings_error_status(void);
/* Returns the exit status for a job that --immediate gave up on. The status is 1 unless SLURM_EXIT_IMMEDIATE
 * gives another. */
int warnings_busy_status(void);
/* Reports options that could not be read or used, and returns the exit status. */
int warnings_bad_request(const struct invocation *cmd, const struct error *err);
/* Prints the warnings if stderr is a terminal and --quiet was not given. With --verbose, prints them in any
 * case. */
void warnings_print(const struct invocation *cmd, const struct job_request *request,
                    const string_vector *warnings);
/* Prints the answer to --test-only. */
void warnings_trial(const struct invocation *cmd, uint64_t id, const struct allocation *trial);
