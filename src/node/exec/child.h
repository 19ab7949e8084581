/* child.h: what both kinds of shepherd need in order to fork children that act as a job's owner, and to wait
 * for those children.
 *
 * Everything that can block on the user's files, or that changes the process, happens in a child. The
 * shepherd itself keeps its privileges, so the job cannot signal the shepherd, and the shepherd stays free to
 * stop a job that hangs while it starts. */
#pragma once

#include "node/common/spool.h"
#include "node/confine/confine.h"
#include "node/exec/environment.h"
#include "node/exec/owner.h"
#include "node/exec/private_folders.h"
#include "node/exec/scratch.h"
#include "node/exec/shutdown.h"
#include "wire/polled_link.h"

#include <sys/types.h>

/* Everything that a shepherd knows of its job on this node. */
struct job_place {
    const struct launch *launch;       /* The launch lacks its script and its context. */
    const struct job_context *context; /* NULL if the context is damaged, which child_become_owner reports. */
    const struct agent_welcome *cluster;
    const struct owner *owner;
    const struct spool *spool;
    const char *record_name, *script_path, *commands_folder;
    struct scratch scratch;
    struct private_folders private_folders;
    struct confinement *confinement; /* The job's confinement, or NULL until it has been made. */
};

/* Prepares the calling shepherd to watch children. The shepherd blocks every signal, because its death would
 * leave nobody to stop the job, and becomes a subreaper. Returns a descriptor that is readable when a child
 * has ended, or when a signal has come of the kind that a shutdown or an outer scheduler sends. Returns -1 on
 * failure. */
int child_watch_open(struct error *err);
/* Reads the pending signals from `watch_fd`, and records in `shutdown` those that suggest a shutdown.
 * `leader` is the script or a task, or 0. `confinement` may be NULL. */
void child_watch_read(int watch_fd, struct shutdown_watch *shutdown, const struct confinement *confinement,
                      pid_t leader);
struct pollfd child_watch_confinement(const struct confinement *confinement); /* Accepts NULL. */

/* Gives the calling child these descriptors as 0, 1, 2 and so on, closes all others, and unblocks all
 * signals. An entry of -1 leaves that number closed. */
void child_keep_only(const int *descriptors, int count);
/* Enters the job's private folders, becomes the job's owner, and sets the umask from the context. */
bool child_become_owner(const struct job_place *place, const struct job_context *context, struct error *err);
/* Applies the resource limits in `context`, which is the job's own or a step's. A limit that the job asked
 * for by name is never withheld from its steps. */
void child_apply_limits(const struct job_place *place, const struct job_context *job_context,
                        const struct job_context *context);
/* Call this function as the job's owner, because it may run the owner's login shell. */
struct environment_facts child_environment_facts(const struct job_place *place,
                                                 const struct job_context *context, struct arena *arena);
/* Returns the line that Slurm writes for a job or step that is being stopped. Tools look for those exact
 * words. */
const char *child_stop_line(struct arena *arena, struct run_id run, const struct job_place *place,
                            enum stop_cause cause);
/* Returns the exit code and the signal in a wait status. */
struct outcome child_outcome(int wait_status);
/* Returns when to look again for processes that have outlived a SIGKILL that was first sent at `since_ms`. */
int64_t child_next_kill_ms(int64_t since_ms);
/* Polls until `until_ms` on the steady clock, or without a limit if `until_ms` is unset. */
void child_poll(const pollfd_vector *watched, struct maybe until_ms);
