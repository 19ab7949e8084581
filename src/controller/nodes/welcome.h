/* welcome.h: the message that gives an agent the cluster's settings, after its hello and after a
 * reconfiguration. */
#pragma once

#include "controller/loop/peer.h"

/* Whether the agent is for a compute node, rather than for a login node or a standby controller. */
bool welcome_agent_runs_jobs(const struct peer *peer);
void welcome_send(struct peer *peer);
/* Tells each agent the present settings, and dismisses the agents whose nodes are gone from the
 * configuration. */
void welcome_all(struct controller *controller);
/* Sends a new welcome to the node's agent, if that is connected. */
void welcome_again(struct controller *controller, const char *node);
