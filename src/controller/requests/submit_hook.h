/* submit_hook.h: the site's program that may edit or refuse each submission.
 *
 * The hook runs on threads of its own, so that a slow hook delays nothing but submissions. One user can keep
 * only half of the threads busy, and users take turns. */
#pragma once

#include "controller/loop/history_fetch.h"

/* Runs the hook, if the site has one. Unless the hook refuses the job, calls history_fetch_then with the
 * edited request. */
void submit_hook_then(struct peer *peer, const struct history_fetch_plan *plan,
                      const struct submit_request *request);
/* Does the same for a command. Only job_submit.lua sees commands, and only those that update jobs. */
void submit_hook_command_then(struct peer *peer, const struct history_fetch_plan *plan,
                              const struct job_command *command);
/* Drops the peer's request, unless the hook is already running on it. */
void submit_hook_forget_peer(struct peer *peer);
void submit_hook_close(struct controller *controller);
