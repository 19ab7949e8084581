/* child.h: the children that a shepherd forks to act as a job's owner.
 *
 * All that can block on the user's files or change the process happens in them. The shepherd itself keeps its
 * privileges, so the job cannot signal it, and stays free to stop a job that hangs while it starts. */
#pragma once

#include "node/common/spool.h"
#include "node/confine/confine.h"
#include "node/exec/environment.h"
#include "node/exec/owner.h"
#include "node/exec/scratch.h"
#include "node/exec/shutdown.h"
#include "wire/polled_link.h"

#include <sys/types.h>

/* A job as it stands on this node. */
struct job_place {
    const struct launch *launch;
    const struct agent_welcome *cluster;
    const struct owner *owner;
    const struct spool *spool;
    const char *record_name, *script_path, *commands_folder;
    struct scratch scratch;
    struct confinement *confinement; /* The job's. NULL until it could be made. */
};

/* For a shepherd: blocks every signal, since its job would be left with nobody to stop it, and makes it a
 * subreaper. Returns a descriptor that is readable when a child has ended, or when a signal has come such as
 * a shutdown or another scheduler sends. -1 on failure. */
int child_watch_open(struct error *err);
/* Clears it, and notes such signals. `leader` is the script or a task, or 0. `confinement` may be NULL. */
void child_watch_read(int watch_fd, struct shutdown_watch *shutdown, const struct confinement *confinement,
                      pid_t leader);
struct pollfd child_watch_confinement(const struct confinement *confinement); /* Accepts NULL. */

/* Makes these the child's descriptors from 0 up, closes all others, and unblocks signals. -1 leaves a gap. */
void child_keep_only(const int *descriptors, int count);
/* NULL if it is damaged, which child_become_owner then says. */
const struct job_context *child_read_context(const struct job_place *place, struct arena *arena);
/* Also puts the context's umask in force. */
bool child_become_owner(const struct job_place *place, const struct job_context *context, struct error *err);
/* `context` is the job's own, or a step's. A limit that the job named is never withheld from its steps. */
void child_apply_limits(const struct job_place *place, const struct job_context *job_context,
                        const struct job_context *context);
/* As the owner, since it may run a login. */
struct environment_facts child_environment_facts(const struct job_place *place,
                                                 const struct job_context *context, struct arena *arena);
/* Slurm's own words for a job or step that is being stopped, which tools look for. */
const char *child_stop_line(struct arena *arena, struct run_id run, const char *node, enum stop_cause cause);
/* The exit code and the signal of a wait status. */
struct outcome child_outcome(int wait_status);
/* When to look again for what outlives a SIGKILL that was first sent at `since_ms`. */
int64_t child_next_kill_ms(int64_t since_ms);
/* Polls until that time on the steady clock, or for ever. */
void child_poll(const watch_vector *watched, struct maybe until_ms);
