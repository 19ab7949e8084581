/* node_claims.h: which agent may have a node's name, where a copy of its folder makes two that could. No I/O.
 */
#pragma once

#include "core/core.h"

enum claim {
    CLAIM_GRANTED,
    /* Another agent is connected under the name. It may be a machine that has since rebooted, so ask it for a
     * heartbeat. One that comes refuses the claim. */
    CLAIM_CONTESTED,
    CLAIM_TOO_EARLY, /* Another agent may still be running the node's jobs, or be about to come back. */
};

/* `holder` is the machine of the agent that is connected, or NULL. */
enum claim node_claim_judge(const struct core *core, const char *name, const struct machine *claimant,
                            const struct machine *holder);
