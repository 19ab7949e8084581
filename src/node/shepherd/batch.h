/* batch.h: the children that a shepherd forks to act as a job's owner.
 *
 * All that can block on the user's files or change the process happens in them. The shepherd itself keeps its
 * privileges, so the job cannot signal it, and stays free to stop a job that hangs while it starts. */
#pragma once

#include "node/shepherd/owner.h"
#include "node/shepherd/scratch.h"
#include "node/spool.h"
#include "wire/agent_messages.h"

#include <sys/types.h>

struct batch {
    const struct launch *launch;
    const struct agent_welcome *cluster;
    const struct owner *owner;
    const struct spool *spool;
    const char *record_name, *script_path, *commands_folder;
    struct scratch scratch;
};

/* Forks the script as the leader of a process group. -1 if there is no process to be had.
 * A child that cannot become the script fills in `failure`, which must be shared memory, and exits with 1. */
pid_t batch_start(const struct batch *batch, struct error *failure);
/* Says in the job's errors why it is being stopped. Waits only briefly. */
void batch_note_stop(const struct batch *batch, enum stop_cause cause);
