#include "controller/loop/peer.h"

#include "controller/loop/open_commit.h"
#include "os/log.h"
#include "wire/connections.h"

struct peers {
    struct map by_id, by_node;
    uint64_t last_id;
    struct connections *connections;
    void (*forget)(struct peer *peer);
};

void peers_open(struct controller *controller, void (*forget)(struct peer *peer))
{
    controller->peers = xmalloc(sizeof *controller->peers);
    *controller->peers = (struct peers){ .connections = connections_new(), .forget = forget };
}

void peers_hang_up_all(struct controller *controller)
{
    VECTOR(struct peer *) peers = { 0 };
    map_each (entry, &controller->peers->by_id)
        vector_push(&peers, entry->value);
    vector_each (peer, &peers)
        peer_close(*peer);
    vector_free(&peers);
}

void peers_close(struct controller *controller)
{
    struct peers *peers = controller->peers;
    connections_free(peers->connections);
    map_free(&peers->by_id, NULL);
    map_free(&peers->by_node, NULL);
    free(peers);
}

struct peer *peers_find(const struct controller *controller, uint64_t id)
{
    return map_get_id(&controller->peers->by_id, id);
}

struct peer *peers_find_agent(const struct controller *controller, const char *node)
{
    return map_get_text(&controller->peers->by_node, node);
}

const struct map *peers_all(const struct controller *controller)
{
    return &controller->peers->by_id;
}

const struct map *peers_agents(const struct controller *controller)
{
    return &controller->peers->by_node;
}

struct peer *peer_new(struct controller *controller)
{
    struct peers *peers = controller->peers;
    connections_free_descriptor(peers->connections, peers->by_id.count);
    struct peer *peer = xmalloc(sizeof *peer);
    *peer = (struct peer){ .controller = controller, .id = ++peers->last_id };
    map_put_id(&peers->by_id, peer->id, peer);
    return peer;
}

void peer_close(struct peer *peer)
{
    struct peers *peers = peer->controller->peers;
    connection_remove(peer->connection);
    peers->forget(peer);
    peer_set_node(peer, NULL);
    map_put_id(&peers->by_id, peer->id, NULL);
    link_free(peer->link);
    arena_free(&peer->arena);
    free(peer);
}

void peer_count_as_command(struct peer *peer)
{
    peer->connection = connections_add(peer->controller->peers->connections, peer->link, peer->caller.uid);
}

void peer_set_node(struct peer *peer, const char *node)
{
    struct map *by_node = &peer->controller->peers->by_node;
    if (peer->node)
        map_put_text(by_node, peer->node, NULL);
    peer->node = arena_strdup(&peer->arena, node);
    if (node)
        map_put_text(by_node, node, peer);
}

void peer_log_refusal(const struct peer *peer, const char *why)
{
    if (peer->address)
        log_warning("turned away %s: %s", peer->address, why);
    else
        log_warning("turned away user %u: %s", peer->caller.uid, why);
}

bool peer_end_request(struct peer *peer)
{
    peer->request = 0;
    link_pause(peer->link, false);
    /* A peer that has become an agent no longer counts against a user's limits. */
    if (peer->node) {
        connection_remove(peer->connection);
        peer->connection = NULL;
    }
    return !peer->connection || connection_end_request(peer->connection);
}

void peers_deliver(struct controller *controller, uint64_t id, struct bytes frames)
{
    struct peer *peer = peers_find(controller, id);
    if (!peer)
        return;
    link_send_frames(peer->link, frames);
    if (peer_end_request(peer))
        return;
    peer_log_refusal(peer, "too many replies are left unread");
    peer->cut_off = true;
    peer_close(peer);
}
