/* container.h: gives a script, or a step's tasks on one node, the container that they ask for.
 *
 * The shepherd forks a keeper, which becomes the job's owner inside the run's confinement. The keeper has the
 * site's runtime start the container once, with only a holder in it. Each task then joins the holder's
 * namespaces just before it executes its program. A task is therefore still its shepherd's own child, and
 * keeps its cgroup, binding, terminal, descriptors and exit status, whichever runtime made the container.
 *
 * The keeper and the runtime are exempt from the run's signals, so the container outlasts a SIGTERM.
 *
 * Every function that takes a container accepts NULL, which stands for a run without one. */
#pragma once

#include "node/exec/child.h"

struct container;

struct container_request {
    const struct job_place *place;
    struct confinement *confinement;     /* The run's confinement. */
    const struct job_context *context;   /* Its variables say which container is wanted. May be NULL. */
    const char *work_dir;                /* Relative paths start from here. */
    const struct task_description *task; /* The step's first task on this node, or NULL for a script. */
};

/* Starts the container, and does not wait for it. Gives NULL if no container is wanted. */
bool container_open(const struct container_request *request, struct container **opened, struct error *err);
/* Waits for the container, and moves the calling process into it. Call this function in a child that has
 * become the job's owner, just before it executes the user's program. */
bool container_enter(const struct container *container, struct variables *environment, struct error *err);
/* Returns the keeper, or 0 if there is none. */
pid_t container_keeper(const struct container *container);
/* Whether the calling shepherd has no descendants but the keeper and the runtime. Gives false for NULL. */
bool container_is_all_that_runs(const struct container *container);
/* Call this function for each child that the shepherd reaps. */
void container_note_exit(struct container *container, pid_t child);
/* Kills the keeper, or the closer. The runtime's processes then become the run's, and are killed with the
 * rest. */
void container_kill(const struct container *container);

/* Once a run's processes are gone, a closer saves the container if that was asked for, and removes it. The
 * closer runs the owner's programs, so it is confined like the keeper. A run that was stopped is not saved.
 * The next two functions return whether they have started a closer, which they do at most once. */

/* Leaves a container that has a name to the job's later steps. */
bool container_start_closing_step(struct container *container, bool was_stopped);
/* Removes all of the job's containers and images. `script` points to the script's container or to NULL, and
 * is set if a closer is started. */
bool container_start_closing_job(const struct job_place *place, struct container **script, bool was_stopped);
/* Returns the time on the steady clock until which the closer may go on. The result is unset if no closer
 * runs, or if its time is over. */
struct maybe container_closing_until_ms(const struct container *container, bool is_stopped);
/* Frees the container. Returns false if it should have been saved, and was not. */
bool container_close(struct container *container, struct error *err);

/* Removes the container folder of a job whose shepherd was killed. The agent calls this function, which does
 * not wait. */
void container_remove_abandoned(const struct spool *spool, const char *record_name, uint32_t uid,
                                uint32_t gid);
