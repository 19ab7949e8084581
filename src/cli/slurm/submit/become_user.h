/* become_user.h: implements --uid and --gid. Root gives up its privileges before it touches anything that
 * belongs to the user. */
#pragma once

#include "cli/slurm/submit/job_request.h"
#include "client/client.h"

/* Switches to the user and the group that the request names, if any, and removes them from the request. Only
 * root can give a job a group that its user is not in. For such a group the process can still become root
 * again, so the caller must then call become_user_submit or become_user_permanently. */
bool become_user(struct arena *arena, struct job_request *request, struct error *err);
/* Submits the job as client_submit does. The request is sent as root if the job's group requires that.
 * Afterwards the process cannot become root again. */
struct submit_reply *become_user_submit(struct client *client, struct submit_request *message,
                                        struct arena *arena, struct error *err);
/* Gives up root for good, for a command that will submit no job. */
void become_user_permanently(void);

/* These two functions are for sbatch, which runs no program and touches no file after it has read its input.
 * sbatch reads as the user and then submits as root, because root can reach a cluster that the user
 * cannot. */
bool become_user_for_reading(struct arena *arena, struct job_request *request, struct error *err);
bool become_user_return_to_root(struct submit_request *message, struct error *err);
