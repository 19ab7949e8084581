/* confine.h: how a shepherd confines, starts, signals and measures the processes of a job or a step.
 *
 * A confinement covers the descendants of the process that opened it, which must be a subreaper and stays
 * outside it. The same calls serve with cgroup v2, v1 or neither. */
#pragma once

#include "model/job.h"
#include "model/step_launch.h"
#include "model/variables.h"
#include "node/common/spool.h"
#include "wire/confine_messages.h"

#include <sys/types.h>

struct confinement;

/* For a job's shepherd, with or without a script. Copies the plan, which is NULL if the agent sent none.
 * NULL, with errno kept, on failure. */
struct confinement *confine_open_job(const struct spool *spool, struct run_id run,
                                     const struct confine_plan *plan, struct error *err);

struct confine_step {
    uint32_t id;
    const struct node_alloc *alloc; /* The step's, on this node. */
    uint32_t cpus_per_task;         /* 0: not asked. */
    bool takes_cpus;                /* It does not overlap the job's other steps. */
    const struct step_launch *launch;
};

/* For a fork of the job's shepherd. Takes that process's copy of `job`, whatever the result, and touches none
 * of its descriptors, so close those. What `step` points to must outlive the result.
 * Close every step before the job. */
struct confinement *confine_open_step(struct confinement *job, const struct confine_step *step,
                                      struct error *err);

/* As fork(), with the child confined. `rank` is the task's, or 0 for a script. */
pid_t confine_fork(struct confinement *confinement, uint32_t rank);
/* Names a child that is no part of the run, such as a step's shepherd or a PMIx server. It and its
 * descendants are neither signalled nor counted. confine_reap returns it like any other. */
void confine_exempt(struct confinement *confinement, pid_t child);
/* In the child of a step, once its streams are open: binds it as the step's `index`th task on this node. */
bool confine_bind_task(const struct confinement *confinement, uint32_t index, uint32_t rank,
                       struct variables *variables, struct error *err);
/* In any child, after all other variables: renumbers CUDA_VISIBLE_DEVICES, which holds the node's numbers, as
 * the process will see the GPUs. */
void confine_name_gpus(const struct confinement *confinement, struct variables *variables);

/* Reaches the script's processes, or the step's. `first_group`, unless 0, gets the signal first. */
void confine_signal(struct confinement *confinement, int signal, pid_t first_group);
/* Thaw before any signal that is meant to be handled. Safe to repeat. */
void confine_freeze(struct confinement *confinement, bool frozen);
/* For a job: how long it has been frozen, in all, for want of a lease. It goes into its usage. */
void confine_set_frozen_ms(struct confinement *confinement, uint64_t frozen_ms);
/* Whether any of its processes, or of its steps', had a handler for the signal at the last sample. */
bool confine_catches_signal(const struct confinement *confinement, int signal);

/* As waitpid(-1, status, WNOHANG), and counts what the child used. */
pid_t confine_reap(struct confinement *confinement, int *status);
/* Whether one of its processes has been killed for memory, as far as the children reaped so far show. */
bool confine_ran_out_of_memory(const struct confinement *confinement);
/* A line for the output of a run that had a kill, if that was not for passing its request. Otherwise NULL. */
const char *confine_oom_note(const struct usage *usage);
/* Call confine_advance when this descriptor is readable, unless it is -1, and at this time on the steady
 * clock. Both can change with any call. It is cheap when nothing is due. */
int confine_fd(const struct confinement *confinement);
int64_t confine_next_ms(const struct confinement *confinement);
void confine_advance(struct confinement *confinement, bool fd_is_readable);
/* News from the agent, for a job. */
void confine_update(struct confinement *confinement, const struct confine_update *update);
/* For a job: true if the agent is now to be sent `use`, as MSG_MEMORY_USE. Ask after each confine_advance. */
bool confine_take_memory_use(struct confinement *job, struct memory_use *use);

/* Once no child is left. Removes the groups and frees the confinement. The results are in the arena. */
void confine_close(struct confinement *confinement, struct arena *arena, struct usage *usage,
                   const struct usage_series **series);
