/* job_commands.h: checking a user's command against one job, and carrying it out. command_slices.c finds the
 * jobs. Both functions record their outcome in the command. */
#pragma once

#include "core/lifecycle/state.h"

/* If `tasks` is not NULL, the command applies only to those tasks of an array's member. Returns false if the
 * command's filter leaves the job out. */
bool job_commands_apply(struct live_command *command, struct live_job *job, const struct job_ref *ref,
                        const struct ranges *tasks);
/* Requeues a job that has ended. */
void job_commands_revive(struct live_command *command, const struct job *ended);
