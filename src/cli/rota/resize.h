/* resize.h: changing a running job's size. */
#pragma once

#include "cli/common/command.h"
#include "client/client.h"

int rota_shrink(struct invocation *cmd);
int rota_grow(struct invocation *cmd);

/* After scontrol has shrunk a job: leaves the script that Slurm does, with which it corrects its variables.
 */
void resize_leave_script(const struct invocation *cmd, const struct job_ref *ref);
