/* batch.h: the process that becomes a job's script. */
#pragma once

#include "node/shepherd/child.h"

/* Forks the script as the leader of a process group. -1 if there is no process to be had.
 * A child that cannot become the script fills in `failure`, which must be shared memory, and exits with 1. */
pid_t batch_start(const struct job_place *place, struct error *failure);
/* Says in the job's errors why it is being stopped. Waits only briefly. */
void batch_note_stop(const struct job_place *place, enum stop_cause cause);
void batch_note_oom(const struct job_place *place, const struct usage *usage);
