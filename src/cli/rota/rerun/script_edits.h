/* script_edits.h: brings the request of an earlier job up to date with the job's script as it is now.
 *
 * The stored request is the starting point, because only it has all that the job was given. The command that
 * submitted the job is then read twice, once with each version of the script. Whatever differs between the
 * two readings is the effect of the edit, and is applied to the stored request. */
#pragma once

#include "wire/requests.h"

/* `message` holds the job as it was submitted. `file` is the script to run, or NULL for the job's own. In
 * that case the message is left unchanged if the job's script did not come from a file of the cluster. With
 * `has_parts`, the job is heterogeneous, and its directives must not have changed. The function enters the
 * folder of the submission for a moment, so only one thread may be running. */
bool script_edits_apply(struct arena *arena, const char *file, bool has_parts, struct submit_request *message,
                        struct error *err);
