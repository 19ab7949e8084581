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

enum claim {
    CLAIM_GRANTED,
    /* Another agent is connected under the name. Its machine may have rebooted since, so the controller asks
     * it for a heartbeat. If the heartbeat comes, the claim is refused. */
    CLAIM_CONTESTED,
    CLAIM_TOO_EARLY, /* Another agent may still be running the node's jobs, or be about to come back. */
};

/* `holder` is the machine of the agent that is connected under the name, or NULL. */
enum claim node_claim_judge(const struct core *core, const char *name, const struct machine *claimant,
                            const struct machine *holder);
