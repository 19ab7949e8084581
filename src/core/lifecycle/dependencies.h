/* dependencies.h: the functions of dependencies.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Judges the conditions of every part split off since `first_id` was the next id. */
void dependencies_evaluate_parts(struct core *core, uint64_t first_id, const struct ended_jobs *ended_jobs);
/* Replaces the job's conditions, keeping the verdicts that they come with. Both pointers may be NULL. A block
 * may be split where its tasks fare differently. */
void dependencies_set(struct core *core, struct live_job *job, const struct dependency *dependency,
                      const struct ended_jobs *ended_jobs);
enum verdict dependencies_verdict(struct core *core, struct live_job *job);
/* Tells those who wait that the job has started, or has its final state. */
void dependencies_announce(struct core *core, const struct live_job *job);
/* Tells those who wait for the whole array, if all of it has started or ended. */
void dependencies_announce_array(struct core *core, const struct live_array *array);
void dependencies_free_watchers(struct core *core);
