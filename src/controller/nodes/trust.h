/* trust.h: the controller's dealings with other hosts: who has joined, whom they may speak for, and how long
 * a silent node is waited for. docs/cluster.md gives the rules. */
#pragma once

#include "controller/controller.h"
#include "tls/tls_link.h"
#include "wire/agent_messages.h"
#include "wire/tcp_socket.h"

enum remote_kind {
    REMOTE_NONE,
    REMOTE_UNAUTHENTICATED, /* It has yet to say what it wants, or is no longer listened to. */
    REMOTE_AGENT,
    REMOTE_COMMAND,
};

/* A connection from another host. It is in its peer's arena. */
struct remote_peer {
    struct peer *peer;
    struct endpoint_text address;
    enum remote_kind kind;
    const char *member;      /* The name that it has proved, or NULL. */
    bool is_controller_host; /* It has proved to be a controller's host instead. */
    bool is_standby;
    struct list_link standby_link;
    uint32_t uid; /* A command's: whom its node says that it is. */
    bool ignored; /* It is only being given time to read its last answer. */
    struct list_link unauthenticated_link;
    int64_t unauthenticated_since_ms;
    int64_t renew_ms; /* An agent's: when to ask it to renew its certificate. */
};

struct members {
    struct authority *authority; /* NULL until the controller first listens. */
    struct map by_name, join_tokens;
};

/* peers.c */

/* Give the result a link with these handlers. */
struct peer *peer_new(struct controller *controller);
extern const struct link_handlers peer_handlers;
/* Whether it comes from a node that has joined, rather than from a controller's host. */
bool peer_is_from_member(const struct peer *peer);
/* Takes the listening socket. */
void peers_serve(struct controller *controller, int fd);
/* Refuses it and logs why. One from another host is heard no more. */
void peer_dismiss(struct peer *peer, const struct error *why);

/* members.c: what is stored. Each change goes into the open commit. */

/* Forgets what is in memory. Call it only while the store's thread is idle. */
bool members_load(struct controller *controller, struct error *err);
void members_close(struct controller *controller);
/* Makes the authority if there is none. Only for start-up, as it waits for the disk. */
const struct authority *members_authority(struct controller *controller, struct error *err);
const struct member *members_find(const struct controller *controller, const char *name);
const struct member *members_of(const struct peer *peer); /* The node that it comes from, or NULL. */
bool member_has_key(const struct member *member, struct bytes key);
/* Revokes its certificate and takes it out of the core. Its connections are left to the caller. */
void members_remove(struct controller *controller, const char *name);
/* Dismisses the connections of nodes that are members no more. */
void members_dismiss_revoked(struct controller *controller);
/* A NULL record removes it. */
void members_put(struct controller *controller, const char *name, const struct member *member);
void members_put_join_token(struct controller *controller, const char *key,
                            const struct join_token *join_token);
/* Whether the site takes a node that would serve this user alone. NULL is for one that serves everyone. */
bool members_check_owner(const struct controller *controller, const struct user_ids *owner,
                         struct error *err);
/* Whether the caller is root or the cluster's owner, on a host that is trusted to say so. */
bool members_caller_owns_cluster(const struct caller *caller);
void members_handle_list(struct peer *peer, const struct message *message);
void members_handle_remove(struct peer *peer, const struct message *message);

/* enrolment.c */

void enrolment_handle_make_token(struct peer *peer, const struct message *message);
void enrolment_handle_revoke_tokens(struct peer *peer, const struct message *message);
void enrolment_handle(struct peer *peer, const struct message *message);
void enrolment_handle_renew(struct peer *peer, const struct message *message);
/* Asks an agent to renew its certificate, if that is due. */
void enrolment_prompt_renewal(struct peer *peer);

/* tls_listener.c: the network listener. */

bool tls_listener_open(struct controller *controller, const char *address, const char *advertise,
                       struct error *err);
void tls_listener_close(struct controller *controller); /* After its peers. */
/* How other hosts reach this one: addresses to dial, and this host alone. */
const string_vector *tls_listener_addresses(const struct tls_listener *tls_listener);
const char *tls_listener_host(const struct tls_listener *tls_listener);
/* The address of every controller, if the admin has listed them. */
const string_vector *tls_listener_advertised(const struct tls_listener *tls_listener);
/* Acts on an unauthenticated peer's first message. */
void tls_listener_greet(struct peer *peer, const struct message *message);
/* Logs why it is turned away. */
void tls_listener_note(struct peer *peer, const char *why);
/* Hears no more from the peer. The link stays a little longer, so that the last answer arrives. */
void tls_listener_ignore(struct peer *peer);
/* A standby connects as an agent of no node. */
void tls_listener_add_standby(struct peer *peer);
string_vector tls_listener_standbys(const struct tls_listener *tls_listener, struct arena *arena);
void tls_listener_forget(struct peer *peer);

/* access.c: whom a command speaks for. */

/* Makes the connection that user's command. `member` is NULL for a controller's host. */
void access_speak_for(struct peer *peer, const struct member *member, const struct user_ids *user);

/* lease_timer.c: leases. */

/* Gives every node a whole lease from now. Call it once the controller listens, and after a reconfiguration.
 */
void lease_timer_start(struct controller *controller);
/* `held_s` is the length that the node's agent renews its lease by, or UINT32_MAX if that is unknown. */
void lease_timer_renew(struct controller *controller, const char *node, uint32_t held_s);
void lease_timer_close(struct controller *controller);

/* agents.c */

void agents_handle_heartbeat(struct peer *peer, const struct message *message);
void agents_handle_health(struct peer *peer, const struct message *message);
void agents_handle_leaving(struct peer *peer, const struct message *message);
