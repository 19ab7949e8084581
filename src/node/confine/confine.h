/* confine.h: how a shepherd confines, starts, signals and measures the processes of a job or a step.
 *
 * A confinement covers the descendants of the process that opened it. That process must be a subreaper, and
 * stays outside the confinement. The same functions work with cgroup v2, with v1, and with neither. */
#pragma once

#include "model/job.h"
#include "model/step_launch.h"
#include "model/variables.h"
#include "node/common/spool.h"
#include "node/common/vfork.h"
#include "node/confine/spare_group.h"
#include "wire/confine_messages.h"

#include <sys/types.h>

struct confinement;

/* What a job's confinement leaves for the next job of the same shepherd and owner, because it is costly to
 * make. A zeroed struct is empty. */
struct confine_spares {
    struct spare_group group;
    struct shared_state *shared;
};

void confine_free_spares(struct confine_spares *spares);

/* Opens the confinement of a job, with or without a script. The plan is copied, and is NULL if the agent sent
 * none. `spares` must outlive the result. Returns NULL on failure. */
struct confinement *confine_open_job(const struct spool *spool, struct run_id run,
                                     const struct confine_plan *plan, struct confine_spares *spares,
                                     struct error *err);

struct confine_step {
    uint32_t id;
    const struct node_alloc *alloc; /* The step's allocation on this node. */
    uint32_t cpus_per_task;         /* 0 if the user did not ask for a number. */
    bool takes_cpus;                /* The step does not overlap the job's other steps. */
    const struct step_launch *launch;
};

/* Opens a step's confinement, in a fork of the job's shepherd. This function takes the fork's copy of `job`,
 * whatever the result. It neither uses nor closes the job's descriptors, so the caller must close them. What
 * `step` points to must outlive the result. Close every step before the job. */
struct confinement *confine_open_step(struct confinement *job, const struct confine_step *step,
                                      struct error *err);

/* Forks as fork() does, with the child confined. `rank` is the task's rank, or 0 for a script. */
pid_t confine_fork(struct confinement *confinement, uint32_t rank);
/* Starts a job's script as vfork_exec does, with the child confined. Also returns -1 if the script could not
 * then be measured as well as after a fork. */
pid_t confine_vfork(struct confinement *job, const struct vfork_plan *plan);
/* Exempts a child that is not part of the run, such as a step's shepherd or a PMIx server. The child and its
 * descendants are neither signalled nor counted. confine_reap returns the child like any other. */
void confine_exempt(struct confinement *confinement, pid_t child);
/* Forks a child that is confined like the run's own processes, and is exempt. */
pid_t confine_fork_exempt(struct confinement *confinement);
/* Binds the calling child as the step's task number `index` on this node. Call this function once the task's
 * streams are open. */
bool confine_bind_task(const struct confinement *confinement, uint32_t index, uint32_t rank,
                       struct variables *variables, struct error *err);
/* Renumbers CUDA_VISIBLE_DEVICES from the node's numbers to the numbers by which the process will see its
 * GPUs. Call this function after all other variables are set. */
void confine_name_gpus(const struct confinement *confinement, struct variables *variables);

/* Signals the script's processes, or the step's. The process group `first_group`, unless it is 0, gets the
 * signal first. */
void confine_signal(struct confinement *confinement, int signal, pid_t first_group);
/* Freezes or thaws the run, and is safe to repeat. Thaw the run before sending any signal that it is meant to
 * handle. */
void confine_freeze(struct confinement *confinement, bool frozen);
/* Records, for a job's usage, the total time for which the job has been frozen for lack of a lease. */
void confine_set_frozen_ms(struct confinement *confinement, uint64_t frozen_ms);
/* Whether any process of the run, or of its steps, had a handler for the signal at the last sample. */
bool confine_catches_signal(const struct confinement *confinement, int signal);

/* Reaps as waitpid(-1, status, WNOHANG) does, and counts what the child used. */
pid_t confine_reap(struct confinement *confinement, int *status);
/* Whether a process of the run has been killed for memory, as far as the children reaped so far show. */
bool confine_ran_out_of_memory(const struct confinement *confinement);
/* Returns a line for the output of a run that had a process killed for memory. Returns NULL if the run had
 * simply passed the memory that it asked for. */
const char *confine_oom_note(const struct usage *usage);
/* Whether the run has been killed because its job passed its share of a GPU's memory. */
bool confine_passed_gpu_share(const struct confinement *confinement);
/* Returns for how long all of the job's GPUs on this node are known to have been idle, counting from no
 * earlier than `earliest_ms`. */
int64_t confine_gpus_idle_ms(const struct confinement *job, int64_t earliest_ms);
/* Records a warning of IdleGpuTime. Each running step then takes the idle time once, and otherwise gets 0. */
void confine_warn_of_idle_gpus(struct confinement *job, int64_t idle_ms);
int64_t confine_take_idle_gpu_warning(struct confinement *step);
/* Call confine_advance when confine_fd is readable, unless that is -1, and at confine_next_ms on the steady
 * clock. Any call on the confinement can change both. confine_advance is cheap when nothing is due. */
int confine_fd(const struct confinement *confinement);
int64_t confine_next_ms(const struct confinement *confinement);
void confine_advance(struct confinement *confinement, bool fd_is_readable);
/* Applies an update from the agent to a job's confinement. */
void confine_update(struct confinement *confinement, const struct confine_update *update);
/* Returns true if a job's memory use should now be sent to the agent, as MSG_MEMORY_USE, and then fills in
 * `use`. Call this function after each confine_advance. */
bool confine_take_memory_use(struct confinement *job, struct memory_use *use);

/* Removes the cgroups, or leaves them among the spares, and frees the confinement. Call this function once no
 * child is left. The results are in the arena. */
void confine_close(struct confinement *confinement, struct arena *arena, struct usage *usage,
                   const struct usage_series **series);
