/* step_records.h: storing a job's running steps at a cost that does not grow with their number.
 *
 * A job's record holds its steps, and is stored whenever one of them changes. So a step that begins while
 * many others run is kept out of that record, and is stored as an entry of its own. */
#pragma once

#include "core/lifecycle/state.h"

/* Marks the job's newest step to be stored. */
void step_records_add(struct core *core, struct live_job *job);
/* Stores a step that has just changed. */
void step_records_touch(struct core *core, struct live_job *job, const struct job_step *step);
/* Forgets a step that is about to be removed from the job. */
void step_records_drop(struct core *core, const struct live_job *job, const struct job_step *step);
/* Deletes the entry of a step that belongs to no live attempt. */
void step_records_delete(struct core *core, const struct job_step *step);
/* Returns the job's allocation as it is to be stored, or NULL if the job is pending. */
const struct allocation *step_records_allocation(const struct live_job *job, struct arena *arena);
