/* sent_scripts.h: remembering which script each agent was sent last, so that the next launch may leave it
 * out. node/agent/kept_script.h is the other end. */
#pragma once

#include "controller/loop/peer.h"

void sent_scripts_open(struct controller *controller);
void sent_scripts_close(struct controller *controller);
/* Notes a launch that is about to be sent to the agent. Returns whether the agent has its script already. */
bool sent_scripts_note(const struct peer *agent, const struct launch_effect *launch);
/* Forgets everything, because the launches of a failed commit were never sent. */
void sent_scripts_forget_all(struct controller *controller);
void sent_scripts_forget_peer(struct peer *peer);
