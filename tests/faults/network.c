/* Dialling, listening and accepting, and who the controller is told is at the other end of a connection. */
#include "world.h"

#include "wire/listener.h"
#include "wire/unix_socket.h"

#include <errno.h>

static const char node_key[KEY_ED25519_BYTES] = "the key of every simulated node";

struct tcp_dial {
    struct sim_node *node;
    tcp_dial_handler *handler; /* NULL once the dial is cancelled. */
    void *context;
    int64_t deadline_ms;
};

struct listener {
    listener_handler *handler;
    void *context;
};

static struct listener listeners[2];           /* By descriptor. */
static VECTOR(struct link *) controllers_ends; /* The last is the one that is being accepted. */

struct listener *listener_new(struct event_base *base, int fd, listener_handler *handler, void *context)
{
    (void)base;
    listeners[fd] = (struct listener){ handler, context };
    return &listeners[fd];
}

int tcp_listen(const struct endpoint *endpoint, struct error *err)
{
    (void)endpoint, (void)err;
    return TCP_LISTENER_FD;
}

static struct link *take_end(struct link *link, const struct link_handlers *handlers, void *context)
{
    link->handlers = handlers;
    link->context = context;
    return link;
}

/* The listener's handler gets the controller's end by calling link_new or tls_link_new. */
static struct link *connect_to(const struct listener *listener, struct link *link)
{
    struct event_base *host = world.host;
    struct endpoint from = tcp_own_end(-1);
    vector_push(&controllers_ends, link->other);
    world.host = CONTROLLER_HOST;
    listener->handler(listener->context, -1, &from.any);
    world.host = host;
    return link;
}

struct link *link_new(struct event_base *base, int fd, const struct link_handlers *handlers, void *context)
{
    (void)base, (void)fd;
    return take_end(controllers_ends.items[controllers_ends.count - 1], handlers, context);
}

struct link *tls_link_new(struct event_base *base, const struct tls *tls, int fd,
                          const struct link_handlers *handlers, void *context)
{
    (void)tls;
    if (base == CONTROLLER_HOST)
        return link_new(base, fd, handlers, context);
    struct sim_node *node = (struct sim_node *)base;
    node->last_link = take_end(links_new_pair(base, node), handlers, context);
    return connect_to(&listeners[TCP_LISTENER_FD], node->last_link);
}

struct link *network_connect_command(const struct link_handlers *handlers, void *context)
{
    return connect_to(&listeners[UNIX_LISTENER_FD], take_end(links_new_pair(NULL, NULL), handlers, context));
}

void network_close_controllers_ends(void)
{
    vector_each (link, &controllers_ends)
        link_free(*link);
    vector_free(&controllers_ends);
}

/* Every command is root's. */
bool unix_socket_peer(int fd, struct arena *arena, struct credentials *peer, struct error *err)
{
    (void)fd, (void)arena, (void)err;
    *peer = (struct credentials){ 0 };
    return true;
}

/* A clone has a copy of its node's certificate. */
bool tls_link_peer(const struct link *link, struct arena *arena, struct subject *subject)
{
    (void)arena;
    *subject =
        (struct subject){ link->node->name, ROLE_COMPUTE, { node_key, sizeof node_key }, INT64_MAX / 2 };
    return true;
}

void network_enrol_nodes(void)
{
    struct batch batch = { 0 };
    for (size_t i = 0; i < NODE_COUNT; i++) {
        struct member member = { world.nodes[i].name,   ROLE_COMPUTE,
                                 TRUST_USERS,           .key = { node_key, sizeof node_key },
                                 .renew_ms = INT64_MAX, .joined_from = world.nodes[i].address };
        batch_put_entry(&batch, &(struct entry){ &member_type, member.name, &member });
    }
    struct error err;
    if (!store_lead(world.store, &(uint64_t){ 0 }, &err) || !store_commit(world.store, &batch, &err))
        rules_fail("%s", err.text);
    batch_free(&batch);
}

static void try_dial(void *context)
{
    struct tcp_dial *dial = context;
    world.host = (struct event_base *)dial->node;
    if (!dial->handler)
        return;
    if (!links_node_is_cut_off(dial->node))
        dial->handler(dial->context, world.controller ? 0 : -1, ECONNREFUSED);
    else if (world.now_ms >= dial->deadline_ms)
        dial->handler(dial->context, -1, ETIMEDOUT);
    else
        after_ms(RESEND_MS, try_dial, dial);
}

struct tcp_dial *tcp_dial(struct event_base *base, const struct endpoint *endpoint, int timeout_s,
                          tcp_dial_handler *handler, void *context)
{
    (void)endpoint;
    struct tcp_dial *dial = arena_new(&world.arena, struct tcp_dial);
    *dial = (struct tcp_dial){ (struct sim_node *)base, handler, context,
                               world.now_ms + INT64_C(1000) * timeout_s };
    after_ms(1 + draw(20), try_dial, dial);
    return dial;
}

void tcp_dial_cancel(struct tcp_dial *dial)
{
    if (dial)
        dial->handler = NULL;
}

/* Every end has the address 10.0.0.100. A node is told apart by what its hello says. */
struct endpoint tcp_own_end(int fd)
{
    (void)fd;
    return (struct endpoint){ .v4 = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(0x0a000064) } };
}

bool tcp_resolve(struct arena *arena, const char *address, endpoint_vector *endpoints, struct error *err)
{
    (void)address, (void)err;
    arena_push(arena, endpoints, tcp_own_end(-1));
    return true;
}
