/* context.h: captures what a job takes from the process that submits it: variables, limits, the umask and the
 * folder. The commands of Slurm, Grid Engine and PBS all use this file. */
#pragma once

#include "cli/common/command.h"
#include "wire/requests.h"

/* Adds a NAME=VALUE entry, which replaces any earlier entry of that name. The entry is borrowed. */
void environment_put(struct arena *arena, string_vector *environment, const char *entry);
/* Adds this process's variable of the given name, if the variable is set. */
void environment_inherit(struct arena *arena, string_vector *environment, const char *name);
/* Appends this process's variables whose names start with `prefix`. If this process runs inside a job, the
 * variables that describe that job are left out. */
void environment_inherit_all(struct arena *arena, string_vector *environment, const char *prefix);

/* Records the umask, and the soft limits that `limits` names: ALL, NONE, or a list such as "STACK,NOFILE". */
bool context_capture_process(struct arena *arena, const char *limits, struct job_context *context,
                             struct error *err);
/* Records where and how the job was submitted, and makes the spec's `work_dir` absolute. */
bool context_capture_place(const struct invocation *cmd, struct job_spec *spec, struct error *err);
/* As context_capture_place, and also records the git commit, which takes a search of the folders above. */
bool context_capture_origin(const struct invocation *cmd, struct job_spec *spec, struct error *err);
/* Returns `path` resolved against `folder`. An absolute path is returned unchanged. */
const char *context_path_under(struct arena *arena, const char *folder, const char *path);
/* Refuses a request that is over the size limits, so that it need not be sent to be refused. */
bool context_check_size(const struct submit_request *request, struct error *err);
