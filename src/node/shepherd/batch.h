/* batch.h: the child process that becomes a job's script, and the lines that rota adds to the job's error
 * file. */
#pragma once

#include "model/known_errors.h"
#include "node/container/container.h"

enum login_stage {
    LOGIN_NONE,
    LOGIN_RUNNING,
    LOGIN_UNWANTED, /* The job is being stopped. */
};

/* What the child shares with its shepherd until the child becomes the script. The struct must be in shared
 * memory. */
struct batch_shared_state {
    struct error failure;
    _Atomic enum login_stage login;
    uint64_t error_offset; /* See the member of this name in struct outcome. */
};

/* Starts the script as the leader of a process group. Returns -1 on failure. `container` gets the script's
 * container, or NULL. A child that cannot become the script fills in `failure` and exits with 1.
 *
 * Returns 0 if a vfork has failed, which may have taken long. If the job is then still wanted, call this
 * function again without `may_vfork`. */
pid_t batch_start(const struct job_place *place, bool may_vfork, struct batch_shared_state *shared,
                  struct container **container, struct error *err);
/* Closes the script's container, which may be NULL. If the container cannot be saved, the job fails. */
void batch_close_container(const struct job_place *place, struct container *container, struct run_exit *exit);
/* Call this function before signalling the script to stop. Returns true if the child is running the owner's
 * login and will stop by itself afterwards. The login must not be interrupted, because start-up files that
 * are cut short can leave locks that hang every later login. */
bool batch_stops_itself(struct batch_shared_state *shared);
/* Writes in the job's error file why the job is being stopped. The shepherd waits only briefly for the
 * write. */
void batch_note_stop(const struct job_place *place, enum stop_cause cause);
void batch_note_oom(const struct job_place *place, const struct usage *usage);
void batch_note_message(const struct job_place *place, const char *message); /* For `scontrol notify`. */
void batch_note(const struct job_place *place, const char *line);
/* Returns whether the job's errors, from `offset` on, show that it failed with a known error of this kind. */
bool batch_errors_are(const struct job_place *place, uint64_t offset, enum known_error_kind kind);
/* Runs the site's TaskEpilog for a script that has ended, as the job's owner. The script has no monitor to do
 * that, because its own process must get its signals. Returns the child, or -1. */
pid_t batch_start_task_epilog(const struct job_place *place, pid_t script);
