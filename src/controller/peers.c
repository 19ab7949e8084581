/* Connections, and who they are. */
#include "controller/controller.h"

#include "os/log.h"
#include "wire/cluster_dir.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_WORD_PATIENCE_S = 30
};

struct peer *peers_find(const struct controller *controller, uint64_t id)
{
    return map_get_id(&controller->peers, id);
}

void peer_close(struct peer *peer)
{
    agents_forget(peer);
    waiters_forget(peer);
    attendance_forget(peer);
    map_put_id(&peer->controller->peers, peer->id, NULL);
    link_free(peer->link);
    arena_free(&peer->arena);
    free(peer);
}

void peer_reply(struct peer *peer, enum message_kind kind, const void *body)
{
    commits_send(peer->controller, peer->id, kind, body);
}

void peer_refuse(struct peer *peer, const struct error *err)
{
    peer_reply(peer, MSG_REFUSAL, &(struct refusal){ err->code, err->text });
}

void peers_deliver(struct controller *controller, uint64_t id, struct bytes frames)
{
    struct peer *peer = peers_find(controller, id);
    if (!peer)
        return;
    link_send_frames(peer->link, frames);
    link_pause(peer->link, false);
}

static bool check_request(const struct peer *peer, const struct message *message, const struct route *route,
                          struct error *err)
{
    if (!route->handle || route->from_agent || (message->has_unknown && message->kind != MSG_HELLO))
        return error_set(err, ERR_UNSUPPORTED,
                         "the controller is rota " ROTA_VERSION ", which does not know all of "
                         "this request; restart it from the newer release with `rota down` and `rota up`");
    /* Root may look after a user's cluster, but its jobs would run as that user. */
    bool served = geteuid() == 0 || peer->caller.uid == geteuid() ||
                  (peer->caller.uid == 0 && message->kind != MSG_SUBMIT);
    return served || error_set(err, ERR_PERMISSION,
                               "this cluster serves user %u alone; start your own with `rota up`", geteuid());
}

static void on_message(void *context, const struct message *message)
{
    struct peer *peer = context;
    const struct route *route = routes_find(message->kind);
    if (peer->node) {
        if (route->from_agent)
            route->handle(peer, message);
        return;
    }
    /* A command has one request at a time, and reads each reply, so that it can make nothing pile up. */
    if (link_unsent_bytes(peer->link)) {
        log_warning("user %u asks again without reading the reply; closing the connection", peer->caller.uid);
        peer_close(peer);
        return;
    }
    link_set_patience(peer->link, 0);
    link_pause(peer->link, true);
    struct error err;
    if (check_request(peer, message, route, &err))
        route->handle(peer, message);
    else
        peer_refuse(peer, &err);
}

static void on_close(void *context, const struct error *cause)
{
    struct peer *peer = context;
    if (peer->node)
        log_warning("lost the agent of node %s%s%s", peer->node, cause ? ": " : "", cause ? cause->text : "");
    else if (cause && cause->code != ERR_DISCONNECTED)
        log_warning("closed a connection from user %u: %s", peer->caller.uid, cause->text);
    if (cause && !peer->node)
        link_send(peer->link, MSG_REFUSAL, &(struct refusal){ cause->code, cause->text });
    peer_close(peer);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address, int size,
                      void *context)
{
    (void)listener;
    (void)address;
    (void)size;
    static const struct link_handlers handlers = { on_message, on_close };
    struct controller *controller = context;
    struct peer *peer = xmalloc(sizeof *peer);
    *peer = (struct peer){ .controller = controller, .id = ++controller->last_peer_id };
    peer->link = link_new(controller->base, fd, &handlers, peer);
    link_set_patience(peer->link, FIRST_WORD_PATIENCE_S);
    map_put_id(&controller->peers, peer->id, peer);

    struct credentials who;
    struct error err;
    if (!unix_socket_peer(fd, &peer->arena, &who, &err)) {
        log_warning("%s", err.text);
        peer_close(peer);
        return;
    }
    peer->caller = (struct caller){ who.uid, who.gid, who.groups, who.uid == 0 || who.uid == geteuid() };
}

/* With no descriptor to spare the listener would spin, so it rests, and callers wait in its backlog. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    struct controller *controller = context;
    log_warning("cannot take a connection: %s", strerror(errno));
    evconnlistener_disable(listener);
    evtimer_add(controller->listener_timer, &(struct timeval){ .tv_sec = 1 });
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    evconnlistener_enable(((struct controller *)context)->listener);
}

bool peers_listen(struct controller *controller, struct error *err)
{
    int fd = unix_socket_listen(cluster_socket_path(&controller->arena, controller->dir), 0666, err);
    if (fd < 0)
        return false;
    evutil_make_socket_nonblocking(fd);
    controller->listener = evconnlistener_new(controller->base, on_accept, controller,
                                              LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(controller->listener, on_accept_error);
    controller->listener_timer = evtimer_new(controller->base, on_rested, controller);
    return true;
}

void peers_close_all(struct controller *controller)
{
    if (controller->listener) {
        evconnlistener_free(controller->listener);
        event_free(controller->listener_timer);
    }
    VECTOR(struct peer *) peers = { 0 };
    map_each (entry, &controller->peers)
        vector_push(&peers, entry->value);
    vector_each (peer, &peers)
        peer_close(*peer);
    vector_free(&peers);
    map_free(&controller->peers, NULL);
    map_free(&controller->agents, NULL);
    map_free(&controller->waiters, NULL);
}
