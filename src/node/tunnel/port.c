#include "node/tunnel/port.h"

#include "os/files.h"
#include "wire/tcp_socket.h"
#include "wire/tunnel.h"

#include <event2/event.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* Every address is the node's own, so only a server that has stopped accepting takes this long. */
    CONNECT_TIMEOUT_MS = 5000
};

struct server {
    struct event_base *base;
    uint16_t port;
    endpoint_vector endpoints;
    bool has_warned;
};

/* A notebook listens on loopback, or on the node's own address if it was started with --ip=$(hostname). */
static endpoint_vector own_endpoints(struct arena *arena, uint16_t port)
{
    string_vector hosts = { 0 }, interfaces = tcp_interface_hosts(arena, AF_INET);
    arena_push(arena, &hosts, "127.0.0.1");
    arena_push(arena, &hosts, "::1");
    vector_each (host, &interfaces)
        arena_push(arena, &hosts, *host);
    endpoint_vector endpoints = { 0 };
    vector_each (host, &hosts)
        tcp_resolve(arena, tcp_address_format(arena, *host, port), &endpoints, &(struct error){ 0 });
    return endpoints;
}

static int connect_to(const struct endpoint *endpoint)
{
    int fd = tcp_begin_connect(endpoint), failure = 0;
    if (fd >= 0 &&
        (poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, CONNECT_TIMEOUT_MS) != 1 ||
         getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof failure }) < 0 || failure))
        fd_close(&fd);
    return fd;
}

static int dial(void *context)
{
    struct server *server = context;
    vector_each (endpoint, &server->endpoints) {
        int fd = connect_to(endpoint);
        if (fd >= 0) {
            tcp_tune(fd);
            server->has_warned = false;
            return fd;
        }
    }
    /* A browser tries again and again, and one line is enough. */
    if (!server->has_warned)
        fprintf(stderr,
                "rota forward: nothing listens on port %u of the job's node; start the server, or check its "
                "port\n",
                server->port);
    server->has_warned = true;
    return -1;
}

static void stop(void *context, bool is_garbled)
{
    (void)is_garbled;
    event_base_loopbreak(((struct server *)context)->base);
}

bool port_serve(uint16_t port, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct server server = { event_base_new(), port, own_endpoints(&arena, port) };
    if (!server.base)
        return error_errno(err, "cannot make an event loop");
    signal(SIGPIPE, SIG_IGN);
    struct tunnel *tunnel = tunnel_open(server.base, STDIN_FILENO, STDOUT_FILENO,
                                        (struct tunnel_handlers){ &server, dial, .on_end = stop });
    event_base_dispatch(server.base);
    tunnel_close(tunnel);
    event_base_free(server.base);
    return true;
}
