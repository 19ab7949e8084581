/* sbatch.h: the last part of sbatch, which `rota rerun` shares. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/submit/batch_options.h"
#include "wire/requests.h"

/* Submits the message, prints the answer, and waits for the job if the request says so. Returns the command's
 * exit status. */
int sbatch_submit(const struct invocation *cmd, const struct batch_request *request,
                  struct submit_request *message);
