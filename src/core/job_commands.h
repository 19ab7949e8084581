/* job_commands.h: carrying out a command about any number of jobs, a slice at a time.
 *
 * Other events may come between the slices, and the changes may be taken. No pending job that the command
 * names starts until the command has ended. A command that was interrupted can be resumed, even in another
 * core, from the progress and the result that were stored with its last slice. */
#pragma once

#include "core/core.h"

struct live_command;

/* Changes no job yet. `caller` and `ended_jobs` must outlive the command, which adds to `ended_jobs` the jobs
 * that end between its slices. `ended_jobs` may be NULL. */
struct live_command *core_begin_command(struct core *core, const struct caller *caller,
                                        const struct job_command *request, struct ended_jobs *ended_jobs);
/* Makes a command that has just begun skip what an earlier copy of it has done. */
void core_resume_command(struct live_command *command, const struct command_progress *progress,
                         const struct job_command_result *result);
/* Does one slice, or all that is left. Returns true once the command is done. */
bool core_continue_command(struct live_command *command, int64_t now_ms, bool to_the_end);
const struct job_command_result *core_command_result(const struct live_command *command);
const struct command_progress *core_command_progress(const struct live_command *command);
/* Frees the command, whether it is done or not. Every command must be ended before its core is freed. */
void core_end_command(struct live_command *command);
