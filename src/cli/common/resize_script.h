/* resize_script.h: the shell lines with which a job that has changed size corrects its Slurm variables. */
#pragma once

#include "cli/common/command.h"
#include "client/client.h"

/* Returns the one running job that `ref` names, or NULL with the reason why no job can be resized. */
const struct job *resize_find_running(struct client *client, const struct job_ref *ref, struct arena *arena,
                                      struct error *err);
/* Appends an `export` line for each variable that depends on the job's size. */
void resize_format_variables(const struct job *job, struct arena *arena, struct buffer *out);
/* Writes the `export` lines to slurm_job_ID_resize.sh, as Slurm's scontrol does after it has shrunk a job. */
void resize_write_script(const struct invocation *cmd, const struct job_ref *ref);
