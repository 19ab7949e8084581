#include "controller/dispatch.h"

#include "controller/keyed_requests.h"
#include "controller/loop/pass.h"
#include "controller/loop/reply.h"
#include "controller/loop/stall.h"
#include "controller/loop/store_health.h"
#include "controller/nodes/access.h"
#include "controller/nodes/authentication.h"
#include "controller/nodes/remote_peer.h"
#include "controller/requests/audit.h"
#include "controller/requests/sliced_commands.h"
#include "controller/routes.h"
#include "os/log.h"
#include "wire/connections.h"
#include "wire/listener.h"
#include "wire/request_traits.h"
#include "wire/unix_socket.h"

enum {
    FIRST_MESSAGE_TIMEOUT_S = 30,
    /* An agent that leaves this much unread, and still sends more, is broken or hostile. */
    MAX_AGENT_BACKLOG_BYTES = 1 << 28,
};

static bool check_request(struct peer *peer, const struct message *message, struct error *err)
{
    bool is_known = message->kind == MSG_KEYED_REQUEST || routes_find(message->kind);
    if (!is_known || request_traits_of(message->kind)->access == ACCESS_AGENT ||
        (message->has_unknown && message->kind != MSG_HELLO))
        return error_set(err, ERR_UNSUPPORTED,
                         "the controller is rota " ROTA_VERSION ", which does not know all of "
                         "this request; restart it from the newer release with `rota down` and `rota up`");
    /* Without this check, any user of a node could pose as that node's agent. */
    if (peer->remote && message->kind == MSG_HELLO)
        return error_set(err, ERR_PERMISSION, "a command cannot become an agent");
    return stall_check_request(peer->controller, message, err);
}

/* The command is told to come back, so the peer counts as cut off, and its job or step is kept for a while.
 */
static void refuse_for_now(struct peer *peer, const struct error *why)
{
    log_warning("told user %u to try later: %s", peer->caller.uid, why->text);
    link_refuse(peer->link, why);
    peer->cut_off = true;
    peer_close(peer);
}

static void take_request(struct peer *peer, const struct message *message)
{
    link_set_timeout(peer->link, 0);
    link_pause(peer->link, true);
    struct error err;
    peer->request = message->kind;
    if (peer->connection && !connection_begin_request(peer->connection, message->kind, &err)) {
        refuse_for_now(peer, &err);
    } else if (!check_request(peer, message, &err)) {
        peer_refuse(peer, &err);
    } else if (message->kind == MSG_KEYED_REQUEST) {
        keyed_requests_handle(peer, message);
    } else {
        audit_begin_request(peer, message);
        access_check_then(peer, message, routes_enqueue);
    }
}

/* An agent repeats in its next hello, or soon after it, whatever is dropped here while the store is failing.
 */
static void take_agent_message(struct peer *agent, const struct message *message)
{
    const struct request_traits *traits = request_traits_of(message->kind);
    if (traits->access == ACCESS_AGENT &&
        !(traits->needs_writable_store && store_health_error(agent->controller)))
        routes_find(message->kind)(agent, message);
}

static void on_message(void *context, const struct message *message)
{
    struct peer *peer = context;
    if (peer->remote)
        pass_end_soon(peer->controller);
    if (peer->remote && peer->remote->kind == REMOTE_UNAUTHENTICATED) {
        peer->request = message->kind == MSG_SPEAK_FOR ? 0 : message->kind;
        authentication_handle(peer, message);
        if (peer->remote->kind == REMOTE_COMMAND)
            peer_count_as_command(peer);
    } else if (link_unsent_bytes(peer->link) > (peer->node ? MAX_AGENT_BACKLOG_BYTES : 0)) {
        /* A command must read each reply before it asks again. That keeps a command from piling replies up in
         * the controller's memory. */
        peer_log_refusal(peer, "it asks again without reading the reply");
        peer_close(peer);
    } else if (!peer->node) {
        take_request(peer, message);
    } else {
        take_agent_message(peer, message);
    }
}

static void on_close(void *context, const struct error *cause)
{
    struct peer *peer = context;
    const struct remote_peer *remote = peer->remote;
    if (cause && cause->code == ERR_TRY_LATER) {
        refuse_for_now(peer, cause);
        return;
    }
    if (remote && remote->is_standby)
        log_warning("lost the standby on %s", peer->address);
    else if (peer->node)
        log_warning("lost the agent of node %s%s%s", peer->node, cause ? ": " : "", cause ? cause->text : "");
    else if (cause && cause->code != ERR_DISCONNECTED && !(remote && remote->ignored))
        peer_log_refusal(peer, cause->text);
    if (cause && !peer->node && !remote)
        link_refuse(peer->link, cause);
    peer->cut_off = remote && cause;
    if (!sliced_commands_take_over_peer(peer))
        peer_close(peer);
}

const struct link_handlers dispatch_handlers = { on_message, on_close };

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    struct controller *controller = context;
    struct peer *peer = peer_new(controller);
    peer->link = link_new(controller->base, fd, &dispatch_handlers, peer);
    link_set_timeout(peer->link, FIRST_MESSAGE_TIMEOUT_S);

    struct credentials who;
    struct error err;
    if (!unix_socket_peer(fd, &peer->arena, &who, &err)) {
        log_warning("%s", err.text);
        peer_close(peer);
        return;
    }
    peer->caller = (struct caller){ .uid = who.uid, .gid = who.gid, .groups = who.groups };
    peer->sender_uid = who.uid;
    peer_count_as_command(peer);
}

void dispatch_listen(struct controller *controller, int fd)
{
    controller->unix_listener = listener_new(controller->base, fd, on_accept, controller);
}

void dispatch_stop_listening(struct controller *controller)
{
    listener_free(controller->unix_listener);
    controller->unix_listener = NULL;
}
