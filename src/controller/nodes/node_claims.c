#include "controller/nodes/node_claims.h"

#include "core/node_events.h"

enum claim node_claim_judge(const struct core *core, const char *name, const struct machine *claimant,
                            const struct machine *holder)
{
    if (holder)
        return machine_is_same_life(holder, claimant) && machine_is_same_place(holder, claimant)
                   ? CLAIM_GRANTED
                   : CLAIM_CONTESTED;
    const struct node *node = core_node_record(core, name);
    const struct machine *last = node ? node->machine : NULL;
    if (!last || machine_is_same_life(last, claimant))
        return CLAIM_GRANTED;
    if (machine_has_rebooted(last, claimant) && machine_is_same_place(last, claimant))
        return CLAIM_GRANTED;
    bool is_given_up = node->down || !core_config(core)->lease_s;
    return is_given_up && !core_node_is_busy(core, name) ? CLAIM_GRANTED : CLAIM_TOO_EARLY;
}
