/* launch_lines.h: prints the lines in which `srun -v` says which ranks it launches on each node. */
#pragma once

#include "cli/common/command.h"
#include "model/job.h"
#include "model/step_launch.h"

void launch_lines_print(const struct invocation *cmd, const struct job_step *step,
                        const struct step_launch *launch);
