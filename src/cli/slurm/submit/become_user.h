/* become_user.h: --uid and --gid. Root gives up its rights before it touches anything of the user's. */
#pragma once

#include "cli/slurm/submit/job_request.h"
#include "client/client.h"

/* Becomes the user and group that the request names, if any, and takes them out of the request. Only root can
 * give a job a group that its user is not in, so for such a group one of the next two must follow. */
bool become_user(struct arena *arena, struct job_request *request, struct error *err);
/* As client_submit, with root's word for the group if that is needed. Afterwards root cannot be regained. */
struct submit_reply *become_user_submit(struct client *client, struct submit_request *message,
                                        struct arena *arena, struct error *err);
/* For a command that will submit nothing. */
void become_user_permanently(void);

/* For sbatch, which runs nothing and touches no file once it has read its input. It then submits as root,
 * which can reach a cluster that the user cannot. */
bool become_user_for_reading(struct arena *arena, struct job_request *request, struct error *err);
bool become_user_return_to_root(struct submit_request *message, struct error *err);

/* Whether root alone decides which file this path leads to, so that root may read it for a user. */
bool become_user_path_is_roots(struct arena *arena, const char *path);
