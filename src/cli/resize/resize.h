/* resize.h: changing a running job's size. */
#pragma once

#include "cli/command.h"
#include "client/client.h"

int rota_shrink(struct invocation *run);
int rota_grow(struct invocation *run);

/* After scontrol has shrunk a job: leaves the script that Slurm does, with which it corrects its variables.
 */
void resize_leave_script(const struct invocation *run, const struct job_ref *ref);
