/* Connections, and which of their messages are heard. */
#include "controller/nodes/trust.h"

#include "base/text.h"
#include "controller/loop/receipts.h"
#include "controller/loop/stall.h"
#include "controller/nodes/access.h"
#include "controller/requests/accounting.h"
#include "os/log.h"
#include "wire/connections.h"
#include "wire/listener.h"
#include "wire/unix_socket.h"

enum {
    FIRST_WORD_TIMEOUT_S = 30,
    /* An agent that asks for this much without reading is broken or hostile. */
    MAX_AGENT_BACKLOG_BYTES = 1 << 28,
};

struct peer *peer_new(struct controller *controller)
{
    connections_make_room(controller->connections, controller->peers.count);
    struct peer *peer = xmalloc(sizeof *peer);
    *peer = (struct peer){ .controller = controller, .id = ++controller->last_peer_id };
    map_put_id(&controller->peers, peer->id, peer);
    return peer;
}

struct peer *peers_find(const struct controller *controller, uint64_t id)
{
    return map_get_id(&controller->peers, id);
}

bool peer_is_from_member(const struct peer *peer)
{
    return peer->remote && !peer->remote->is_controller_host;
}

static void count_as_command(struct peer *peer)
{
    peer->connection = connections_add(peer->controller->connections, peer->link, peer->caller.uid);
}

void peer_close(struct peer *peer)
{
    connection_remove(peer->connection);
    submit_hook_forget(peer);
    agents_forget(peer);
    waiters_forget(peer);
    events_forget(peer);
    receipts_forget(peer);
    attachment_forget(peer);
    tls_listener_forget(peer);
    map_put_id(&peer->controller->peers, peer->id, NULL);
    link_free(peer->link);
    arena_free(&peer->arena);
    free(peer);
}

/* False if the peer should be closed. One that has become an agent is no user's command any more. */
static bool end_request(struct peer *peer)
{
    peer->request = 0;
    link_pause(peer->link, false);
    if (peer->node) {
        connection_remove(peer->connection);
        peer->connection = NULL;
    }
    return !peer->connection || connection_end_request(peer->connection);
}

void peer_reply(struct peer *peer, enum message_kind kind, const void *body)
{
    receipts_note_reply(peer, kind, body);
    if (stall_lets_pass(peer, kind, body)) {
        link_send(peer->link, kind, body);
        end_request(peer);
        return;
    }
    if (peer->connection)
        connection_keep(peer->connection);
    commits_send(peer->controller, peer->id, kind, body);
}

void peer_refuse(struct peer *peer, const struct error *err)
{
    peer_reply(peer, MSG_REFUSAL, &(struct refusal){ err->code, err->text });
}

static void note(struct peer *peer, const char *why)
{
    if (peer->remote)
        tls_listener_note(peer, why);
    else
        log_warning("turned away user %u: %s", peer->caller.uid, why);
}

void peer_dismiss(struct peer *peer, const struct error *why)
{
    note(peer, why->text);
    peer_refuse(peer, why);
    if (peer->remote)
        tls_listener_ignore(peer);
}

void peers_deliver(struct controller *controller, uint64_t id, struct bytes frames)
{
    struct peer *peer = peers_find(controller, id);
    if (!peer)
        return;
    link_send_frames(peer->link, frames);
    if (end_request(peer))
        return;
    note(peer, "too many replies are left unread");
    peer->cut_off = true;
    peer_close(peer);
}

static bool check_request(struct peer *peer, const struct message *message, const struct route *route,
                          struct error *err)
{
    if (!route->handle || route->from_agent || (message->has_unknown && message->kind != MSG_HELLO))
        return error_set(err, ERR_UNSUPPORTED,
                         "the controller is rota " ROTA_VERSION ", which does not know all of "
                         "this request; restart it from the newer release with `rota down` and `rota up`");
    /* Or any user of a node could pose as its agent. */
    if (peer->remote && message->kind == MSG_HELLO)
        return error_set(err, ERR_PERMISSION, "a command cannot become an agent");
    return stall_check_request(peer->controller, message, err);
}

/* Its job or step is kept for a while, since it is told to come back. */
static void put_off(struct peer *peer, const struct error *why)
{
    log_warning("told user %u to try later: %s", peer->caller.uid, why->text);
    link_refuse(peer->link, why);
    peer->cut_off = true;
    peer_close(peer);
}

static void take_request(struct peer *peer, const struct message *message, const struct route *route)
{
    link_set_timeout(peer->link, 0);
    link_pause(peer->link, true);
    struct error err;
    peer->request = message->kind;
    if (peer->connection && !connection_begin_request(peer->connection, message->kind, &err))
        put_off(peer, &err);
    else if (!check_request(peer, message, route, &err))
        peer_refuse(peer, &err);
    else if (message->kind == MSG_KEYED_REQUEST) /* Its handler does the same for the order inside. */
        route->handle(peer, message);
    else
        access_check_then(peer, message, request_queue_take);
}

static void on_message(void *context, const struct message *message)
{
    struct peer *peer = context;
    const struct route *route = routes_find(message->kind);
    if (peer->remote && peer->remote->kind == REMOTE_UNAUTHENTICATED) {
        peer->request = message->kind == MSG_SPEAK_FOR ? 0 : message->kind;
        tls_listener_greet(peer, message);
        if (peer->remote->kind == REMOTE_COMMAND)
            count_as_command(peer);
    } else if (link_unsent_bytes(peer->link) > (peer->node ? MAX_AGENT_BACKLOG_BYTES : 0)) {
        /* A command has one request at a time, and reads each reply, so that it can make nothing pile up. */
        note(peer, "it asks again without reading the reply");
        peer_close(peer);
    } else if (!peer->node) {
        take_request(peer, message, route);
    } else if (route->from_agent) {
        route->handle(peer, message);
    }
}

static void on_close(void *context, const struct error *cause)
{
    struct peer *peer = context;
    const struct remote_peer *remote = peer->remote;
    if (cause && cause->code == ERR_TRY_LATER) {
        put_off(peer, cause);
        return;
    }
    if (remote && remote->is_standby)
        log_warning("lost the standby on %s", remote->address.text);
    else if (peer->node)
        log_warning("lost the agent of node %s%s%s", peer->node, cause ? ": " : "", cause ? cause->text : "");
    else if (cause && cause->code != ERR_DISCONNECTED && !(remote && remote->ignored))
        note(peer, cause->text);
    if (cause && !peer->node && !remote)
        link_refuse(peer->link, cause);
    peer->cut_off = remote && cause;
    peer_close(peer);
}

const struct link_handlers peer_handlers = { on_message, on_close };

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    struct controller *controller = context;
    struct peer *peer = peer_new(controller);
    peer->link = link_new(controller->base, fd, &peer_handlers, peer);
    link_set_timeout(peer->link, FIRST_WORD_TIMEOUT_S);

    struct credentials who;
    struct error err;
    if (!unix_socket_peer(fd, &peer->arena, &who, &err)) {
        log_warning("%s", err.text);
        peer_close(peer);
        return;
    }
    peer->caller = (struct caller){ .uid = who.uid, .gid = who.gid, .groups = who.groups };
    count_as_command(peer);
}

void peers_serve(struct controller *controller, int fd)
{
    controller->connections = connections_new();
    controller->listener = listener_new(controller->base, fd, on_accept, controller);
}

void peers_close_all(struct controller *controller)
{
    listener_free(controller->listener);
    VECTOR(struct peer *) peers = { 0 };
    map_each (entry, &controller->peers)
        vector_push(&peers, entry->value);
    vector_each (peer, &peers)
        peer_close(*peer);
    vector_free(&peers);
    connections_free(controller->connections);
    tls_listener_close(controller);
    lease_timer_close(controller);
    map_free(&controller->peers, NULL);
    map_free(&controller->agents, NULL);
    map_free(&controller->waiters, NULL);
}
