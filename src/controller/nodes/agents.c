#include "controller/nodes/agents.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"

void agents_admit(struct peer *peer, const char *name)
{
    struct peer *earlier = peers_find_agent(peer->controller, name);
    if (earlier)
        peer_close(earlier);
    peer_set_node(peer, name);
    peer->agent = arena_new(&peer->arena, struct agent_state);
}

void agents_forget_peer(struct peer *peer)
{
    if (!peer->node)
        return;
    core_node_disconnected(peer->controller->core, peer->node);
    peer_set_node(peer, NULL);
    /* Each claimant dials again, and then finds the name free. */
    vector_each (id, &peer->agent->claimants) {
        struct peer *claimant = peers_find(peer->controller, *id);
        if (claimant)
            peer_refuse(claimant, &(struct error){ ERR_DISCONNECTED,
                                                   "the node's earlier connection has only just ended" });
    }
    vector_free(&peer->agent->claimants);
    arena_free(&peer->agent->load_arena);
}

void agents_hang_up(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct peer *) agents = { 0 };
    map_each (entry, peers_agents(controller))
        arena_push(&arena, &agents, entry->value);
    vector_each (peer, &agents)
        peer_close(*peer);
}
