/* batch.h: the process that becomes a job's script. */
#pragma once

#include "node/exec/child.h"

enum login_stage {
    LOGIN_NONE,
    LOGIN_RUNNING,
    LOGIN_UNWANTED, /* The job is being stopped. */
};

/* What the child shares with its shepherd until it becomes the script. It must be in shared memory. */
struct batch_shared_state {
    struct error failure;
    _Atomic enum login_stage login;
};

/* Forks the script as the leader of a process group. -1 if there is no process to be had.
 * A child that cannot become the script fills in the failure, and exits with 1. */
pid_t batch_start(const struct job_place *place, struct batch_shared_state *shared);
/* Call it before signalling the script to stop. True if the child is in the owner's login, and will stop by
 * itself after that: start-up files that are cut short can leave locks that hang every later login. */
bool batch_stops_itself(struct batch_shared_state *shared);
/* Says in the job's errors why it is being stopped. Waits only briefly. */
void batch_note_stop(const struct job_place *place, enum stop_cause cause);
void batch_note_oom(const struct job_place *place, const struct usage *usage);
