/* controller_link.h: the agent's conversation with the controller: the hello, the welcome, the lease, the
 * reports about runs, and what the agent does when it is refused or cut off. */
#pragma once

#include "node/agent/state.h"
#include "wire/inquiry_messages.h"

/* The context of each of these handlers is the agent. */
extern const struct uplink_handlers controller_link_uplink_handlers;
extern const struct runs_handlers controller_link_runs_handlers;
void controller_link_send_health(void *context, const struct health_report *report);
void controller_link_send_answer(void *context, const struct inquiry_answer *answer);

/* Gives the runs the lease that an earlier agent has saved. */
void controller_link_restore_lease(struct agent *agent);
/* For an agent on a controller's host: chooses between the Unix socket and the network. */
void controller_link_choose_local(struct agent *agent);
/* Returns false, and begins to stop the agent, if its spool has been removed or replaced. */
bool controller_link_check_folder(struct agent *agent);
extern const struct node_gpus_handlers controller_link_gpu_handlers;
