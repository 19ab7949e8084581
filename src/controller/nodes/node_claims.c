#include "controller/nodes/node_claims.h"

#include "controller/nodes/agents.h"
#include "controller/nodes/remote_peer.h"
#include "controller/nodes/welcome.h"
#include "core/node_events.h"

enum claim {
    CLAIM_GRANTED,
    /* Another agent is connected under the name. Its machine may have rebooted since, so the controller asks
     * it for a heartbeat. If the heartbeat comes, the claim is refused. */
    CLAIM_CONTESTED,
    CLAIM_TOO_EARLY, /* Another agent may still be running the node's jobs, or be about to come back. */
};

/* `holder` is the machine of the agent that is connected under the name, or NULL. */
static enum claim judge(const struct core *core, const char *name, const struct machine *claimant,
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

/* On this host, the lock in the folder shows that the last agent has gone. But a database outlasts the
 * folder, and then the node's jobs may be running where no agent can find them. */
static bool settle_local_claim(struct peer *peer, const char *node)
{
    const struct core *core = peer->controller->core;
    if (!core_config(core)->database_url || !core_node_is_busy(core, node))
        return true;
    struct error why;
    error_fill(
        &why, ERR_BUSY,
        "node %s has jobs from a folder that has gone, and they may still be running; try again when its "
        "lease has run out, or end them and run `scontrol update NodeName=%s State=DOWN Reason=gone`",
        node, node);
    peer_dismiss(peer, &why);
    return false;
}

bool node_claims_settle(struct peer *peer, const struct agent_hello *hello)
{
    struct peer *holder = peers_find_agent(peer->controller, hello->node);
    enum claim claim =
        judge(peer->controller->core, hello->node, &hello->machine, holder ? holder->agent->machine : NULL);
    if (claim == CLAIM_GRANTED)
        return true;
    if (!holder && !peer->remote)
        return settle_local_claim(peer, hello->node);
    if (!holder) {
        struct error why;
        error_fill(&why, ERR_DISCONNECTED,
                   "node %s was last heard from on another machine or folder, of which this one may be a "
                   "copy; it keeps the name until its lease has run out",
                   hello->node);
        peer_dismiss(peer, &why);
        return false;
    }
    /* The holder is welcomed again, because a live agent answers a welcome with a heartbeat at once. */
    if (!holder->agent->claimants.count)
        welcome_send(holder);
    vector_push(&holder->agent->claimants, peer->id);
    if (peer->remote)
        remote_peer_ignore(peer);
    return false;
}

/* After ERR_NO_NODE, a joined node ends its jobs and gives up its copy of the certificate. */
void node_claims_refuse_claimants(struct peer *holder)
{
    vector_each (id, &holder->agent->claimants) {
        struct peer *claimant = peers_find(holder->controller, *id);
        if (!claimant)
            continue;
        struct error why;
        error_fill(&why, ERR_NO_NODE,
                   "node %s is running already, on %s, and this folder is a copy of its own; join with a "
                   "token and another --name",
                   holder->node, text_or(holder->agent->machine->host_name, "another host"));
        peer_dismiss(claimant, &why);
    }
    vector_free(&holder->agent->claimants);
}
