/* remote_peer.h: what the controller keeps about connections from other hosts.
 *
 * Until such a peer has proved who it is, it gets little time, little memory and one message. */
#pragma once

#include "base/list.h"
#include "controller/loop/peer.h"

enum remote_kind {
    REMOTE_NONE,
    REMOTE_UNAUTHENTICATED, /* The peer has yet to say what it wants, or is being ignored. */
    REMOTE_AGENT,
    REMOTE_COMMAND,
};

/* The struct is in its peer's arena. */
struct remote_peer {
    struct peer *peer;
    enum remote_kind kind;
    const char *member;      /* The name of the node whose certificate the peer has shown, or NULL. */
    bool is_controller_host; /* The peer has shown the certificate of a controller's host instead. */
    bool is_standby;
    struct list_link standby_link;
    bool ignored; /* The connection stays only so that the peer can read its last answer. */
    struct list_link unauthenticated_link;
    int64_t unauthenticated_since_ms;
    int64_t renew_ms; /* For an agent: when to ask it to renew its certificate. */
};

struct listener;

void remote_peers_open(struct controller *controller);
void remote_peers_close(struct controller *controller);
/* The listener is paused whenever too many peers are unauthenticated. Set it before the first peer is added.
 */
void remote_peers_set_listener(struct controller *controller, struct listener *listener);
/* Marks a new peer, which has its link, as an unauthenticated one from that address. */
void remote_peers_add(struct peer *peer, const char *address);
void remote_peers_forget_peer(struct peer *peer);
/* Returns the address of each standby controller that is connected. */
string_vector remote_peers_list_standbys(const struct controller *controller, struct arena *arena);

void remote_peer_set_kind(struct peer *peer, enum remote_kind kind);
void remote_peer_mark_standby(struct peer *peer);
/* Takes no more messages from the peer. The link stays a little longer, so that the last answer arrives. */
void remote_peer_ignore(struct peer *peer);

/* The last two accept a peer on the controller's own socket too. */

/* Whether the peer is on a node that has joined, rather than on a controller's host. */
bool peer_is_from_member(const struct peer *peer);
/* Refuses the peer and logs why. A peer on another host is ignored from then on. */
void peer_dismiss(struct peer *peer, const struct error *why);
