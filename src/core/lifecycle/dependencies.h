/* dependencies.h: deciding the conditions of --dependency as the jobs that they name start and end.
 *
 * Each undecided condition watches its target. The start or end of a job therefore costs time only in
 * proportion to the jobs that wait for it. */
#pragma once

#include "core/lifecycle/state.h"

/* Evaluates the conditions of every job that has been split from a block since `first_id` was the next free
 * id. */
void dependencies_evaluate_parts(struct core *core, uint64_t first_id, const struct ended_jobs *ended_jobs);
/* Replaces the job's conditions and evaluates them. A condition that comes with a verdict keeps it. Both
 * pointers may be NULL. A block is split if its tasks get different verdicts. */
void dependencies_set(struct core *core, struct live_job *job, const struct dependency *dependency,
                      const struct ended_jobs *ended_jobs);
/* Returns the verdict on the job's whole dependency. A dependency that is met is removed from the job. */
enum verdict dependencies_verdict(struct core *core, struct live_job *job);
/* Tells the job's watchers that the job has started or has reached its final state. */
void dependencies_announce(struct core *core, const struct live_job *job);
/* Tells the watchers of a whole array, if all of the array's tasks have started or all have ended. */
void dependencies_announce_array(struct core *core, const struct live_array *array);
/* Those two leave the watchers that are too many for one slice as arrears. This tells some more of them. */
void dependencies_wake_more(struct core *core);
/* Returns whether some watchers of the job or array are still to be told. */
bool dependencies_are_waking(const struct core *core, uint64_t id);
void dependencies_free_watchers(struct core *core);
