/* context.h: what a job takes from the process that submits it, in any dialect. */
#pragma once

#include "cli/common/command.h"
#include "wire/requests.h"

/* Adds NAME=VALUE in place of any earlier value. The entry is borrowed. */
void environment_put(struct arena *arena, string_vector *environment, const char *entry);
/* Adds this process's variable of that name, if it has one. */
void environment_inherit(struct arena *arena, string_vector *environment, const char *name);
/* Appends this process's variables that start with `prefix`, but none that describe a job that it runs in. */
void environment_inherit_all(struct arena *arena, string_vector *environment, const char *prefix);

/* Takes the umask, and the soft limits named: ALL, NONE, or a list such as "STACK,NOFILE". */
bool context_capture_process(struct arena *arena, const char *limits, struct job_context *context,
                             struct error *err);
/* Notes where and how the job was submitted, and makes its `work_dir` absolute. */
bool context_capture_origin(const struct invocation *cmd, struct job_spec *spec, struct error *err);
/* `path` itself if it is absolute. */
const char *context_path_under(struct arena *arena, const char *folder, const char *path);
/* Refuses what is over the limits, to spare sending it. */
bool context_check_size(const struct submit_request *request, struct error *err);
