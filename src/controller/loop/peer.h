/* peer.h: the controller's connections. A peer is a user's command, until it says hello as an agent. */
#pragma once

#include "controller/loop/state.h"
#include "wire/link.h"

struct peer {
    struct controller *controller;
    uint64_t id; /* Keep the id across events in place of a pointer, since the peer may go at any time. */
    struct link *link;
    struct arena arena;
    const char
        *address; /* The numeric address of the peer's host, or NULL for the controller's own socket. */
    /* The user whom the kernel, or the command's node, names. Unlike the caller's uid, this is kept even if
     * the controller does not believe the node. */
    uint32_t sender_uid;
    struct caller caller;          /* Whom the controller takes the sender to be, and with which rights. */
    struct connection *connection; /* Set for a command, which counts against its user's limits. */
    enum message_kind request;     /* The request whose answer the peer awaits, or 0. */
    bool cut_off;     /* The connection has failed, but the command at its far end may still be running. */
    const char *node; /* For an agent, the name of its node. Otherwise NULL. */
    uint64_t capabilities;      /* For an agent, those that its hello named. */
    struct agent_state *agent;  /* Set for an agent, by nodes/agents.c. */
    struct remote_peer *remote; /* Set for a peer on another host, by nodes/remote_peer.c. */
};

/* Ends the peer's request with a reply or a refusal, now or later. */
typedef void request_handler(struct peer *peer, const struct message *message);

/* `forget` is called for each peer that is about to be freed. */
void peers_open(struct controller *controller, void (*forget)(struct peer *peer));
void peers_close(struct controller *controller); /* Call peers_hang_up_all first. */
void peers_hang_up_all(struct controller *controller);

/* Each of these two returns NULL if there is no such peer. */
struct peer *peers_find(const struct controller *controller, uint64_t id);
struct peer *peers_find_agent(const struct controller *controller, const char *node);
/* The values of these two maps are peers. */
const struct map *peers_all(const struct controller *controller);
const struct map *peers_agents(const struct controller *controller);

/* The caller must give the new peer a link. */
struct peer *peer_new(struct controller *controller);
void peer_close(struct peer *peer); /* Frees the peer. */
/* Counts the peer against the limits of its caller. */
void peer_count_as_command(struct peer *peer);
/* Makes the peer the agent of that node or, with NULL, of no node. */
void peer_set_node(struct peer *peer, const char *node);
void peer_log_refusal(const struct peer *peer, const char *why);

/* Lets the peer ask again. Returns false if the peer should be closed, because too much is left unread. */
bool peer_end_request(struct peer *peer);
/* Sends the frames at once and ends the request, if the peer is still there. This may close the peer. */
void peers_deliver(struct controller *controller, uint64_t id, struct bytes frames);
