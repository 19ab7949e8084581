#include "controller/nodes/tls_listener.h"

#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "os/clock.h"
#include "os/log.h"
#include "tls/tls_link.h"
#include "wire/listener.h"
#include "wire/tcp_socket.h"

#include <errno.h>

struct tls_listener {
    struct arena arena;
    struct tls *tls;
    struct listener *listener;
    string_vector addresses, advertised;
    const char *host;
    const struct link_handlers *handlers;
};

const string_vector *tls_listener_addresses(const struct tls_listener *tls_listener)
{
    return tls_listener->advertised.count ? &tls_listener->advertised : &tls_listener->addresses;
}

const string_vector *tls_listener_advertised(const struct tls_listener *tls_listener)
{
    return &tls_listener->advertised;
}

const char *tls_listener_host(const struct tls_listener *tls_listener)
{
    return tls_listener->host;
}

/* Lifts the limit on size for a peer that has a certificate, since a hello lists every run on its node and
 * may be large. */
static void on_secured(void *context)
{
    const struct peer *peer = context;
    if (tls_link_is_certified(peer->link))
        link_set_limit(peer->link, SIZE_MAX);
}

static void on_accept(void *context, int fd, const struct sockaddr *from)
{
    struct controller *controller = context;
    const struct tls_listener *tls_listener = controller->tls_listener;
    struct peer *peer = peer_new(controller);
    struct endpoint source = endpoint_of(from);
    tcp_tune(fd);
    peer->link = tls_link_new(controller->base, tls_listener->tls, fd, tls_listener->handlers, peer);
    link_on_open(peer->link, on_secured);
    remote_peers_add(peer, endpoint_host(&source).text);
}

/* The controller's private key never leaves memory, and a new key is made at each start. */
static struct tls *make_tls(const struct authority *authority)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct tls_credentials own = { .private_key =
                                       key_new_private(&arena, key_type_of(authority->private_key)),
                                   .authority = authority->certificate };
    struct subject subject = { "controller", ROLE_CONTROLLER, key_public_half(&arena, own.private_key),
                               INT64_MAX };
    own.certificate = authority_certify(&arena, authority, &subject, clock_wall_ms());
    return tls_for_controller(&own);
}

static void name_addresses(struct tls_listener *tls_listener, const char *host,
                           const struct endpoint *endpoint)
{
    string_vector hosts = { .items = &host, .count = 1 };
    if (endpoint_is_wildcard(endpoint))
        hosts = tcp_interface_hosts(&tls_listener->arena, endpoint->any.sa_family);
    vector_each (each, &hosts)
        arena_push(&tls_listener->arena, &tls_listener->addresses,
                   tcp_address_format(&tls_listener->arena, *each, endpoint_port(endpoint)));
    tls_listener->host = endpoint_is_wildcard(endpoint)
                             ? hosts.items[0]
                             : arena_strdup(&tls_listener->arena, endpoint_host(endpoint).text);
}

/* Tries for a moment, because a controller whose folder has just been removed holds the port until it
 * notices. */
static int listen_when_free(const struct endpoint *endpoint, struct error *err)
{
    enum {
        TIMEOUT_MS = 1000,
        PAUSE_MS = 20
    };
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;; clock_pause_ms(PAUSE_MS)) {
        int fd = tcp_listen(endpoint, err);
        if (fd >= 0 || errno != EADDRINUSE || clock_steady_ms() > deadline_ms)
            return fd;
    }
}

bool tls_listener_open(struct controller *controller, const char *address, const char *advertise,
                       const struct link_handlers *handlers, struct error *err)
{
    struct tls_listener *tls_listener = controller->tls_listener = xcalloc(1, sizeof *tls_listener);
    tls_listener->handlers = handlers;
    endpoint_vector endpoints = { 0 };
    const char *host;
    const struct authority *authority = members_ensure_authority(controller, err);
    if (!authority ||
        !tcp_address_parse_list(&tls_listener->arena, advertise, &tls_listener->advertised, err) ||
        !tcp_address_parse(&tls_listener->arena, address, &host, &(uint16_t){ 0 }, err) ||
        !tcp_resolve(&tls_listener->arena, address, &endpoints, err))
        return false;
    /* Debian gives a host's own name the address 127.0.1.1. */
    struct endpoint_text found = endpoint_host(&endpoints.items[0]);
    if (tcp_host_is_loopback(found.text) && !text_equal(host, found.text) && !text_equal(host, "localhost"))
        return error_set(
            err, ERR_INVALID,
            "here %s means %s, which no other machine can reach; use --listen :%u for every interface", host,
            found.text, endpoint_port(&endpoints.items[0]));
    int fd = listen_when_free(&endpoints.items[0], err);
    if (fd < 0)
        return error_set(err, err->code, "%s; give --listen an address of this machine, with a free port",
                         err->text);
    tls_listener->tls = make_tls(authority);
    tls_listener->listener = listener_new(controller->base, fd, on_accept, controller);
    remote_peers_set_listener(controller, tls_listener->listener);
    name_addresses(tls_listener, host, &endpoints.items[0]);
    log_info("listening on %s", endpoint_address(&endpoints.items[0]).text);
    return true;
}

void tls_listener_close(struct controller *controller)
{
    struct tls_listener *tls_listener = controller->tls_listener;
    if (!tls_listener)
        return;
    listener_free(tls_listener->listener);
    tls_free(tls_listener->tls);
    arena_free(&tls_listener->arena);
    free(tls_listener);
    controller->tls_listener = NULL;
}
