/* live_commands.h: keeping the job commands that are under way in step with other events.
 *
 * A command about many jobs is carried out in slices (command_slices.c). Between the slices, the jobs that it
 * names must not start, and it must learn of the jobs that split or end. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns whether the command's sender may apply it to a job with this spec. */
bool live_commands_may_act_on(const struct live_command *command, const struct job_spec *spec);
/* Returns whether a command that is under way names the pending job, which must then not start. The job is
 * reviewed when that command ends. */
bool live_commands_hold_back(struct core *core, const struct live_job *job);
/* The same, for a command that cancels. Its jobs must not be ended for any other reason first. */
bool live_commands_will_cancel(struct core *core, const struct live_job *job);
void live_commands_note_split(struct core *core, uint64_t block, uint64_t part);
/* A requeue first indexes the ended jobs by their arrays. This adds the next, which must exist. */
void live_commands_index_next(struct live_command *command);
void live_commands_note_ended_job(struct core *core, const struct job *job);
void live_commands_note_ended_array(struct core *core, const struct array *array);
/* Stops following the command, and marks the jobs that it has held back for review. */
void live_commands_release(struct live_command *command);
void live_commands_free(struct live_command *command);
