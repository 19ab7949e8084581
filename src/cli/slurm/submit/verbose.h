/* verbose.h: prints what --verbose adds to the stderr of sbatch, salloc, srun and sattach, in Slurm's words.
 * Each function prints nothing unless the request has --verbose. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/job_request.h"

/* Lists the options that are in force, whether they came from directives, variables or the command line. The
 * parser's target starts with a struct job_request. */
void verbose_list_options(const struct invocation *cmd, const struct option_parser *parser);
/* Names a job that has started, and its nodes. */
void verbose_report_job(const struct invocation *cmd, const struct job_request *request,
                        const struct job *job);
/* Prints a line for each node of the step. */
void verbose_report_attaching(const struct invocation *cmd, const struct job_request *request,
                              const struct job_step *step);
