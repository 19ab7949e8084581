/* node_claims.h: which agent gets a node's name, when a copy of the node's folder has made two agents that
 * could. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/agent_messages.h"

/* Returns false if the peer has been dismissed, or must wait to see whether the agent that has the name is
 * alive. */
bool node_claims_settle(struct peer *peer, const struct agent_hello *hello);
/* Refuses the peers that want this agent's name. Call this when the agent has shown that it is alive. */
void node_claims_refuse_claimants(struct peer *holder);
