/* The PMIx library picks its own port and cannot adopt a socket, yet the ranks were given a port before the
 * library started. This proxy joins the two ports. Only start-up and shutdown pass through the proxy, and
 * none of MPI's own traffic does. */
#include "node/pmi/pmix/parts.h"

#include "node/pmi/caller.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <unistd.h>

enum {
    MAX_QUEUED_BYTES = 1 << 20
};

static struct sockaddr_in library;

/* Each stream of a pair has the other stream as its context, or NULL once the other has closed. */
static void on_readable(struct bufferevent *stream, void *other)
{
    bufferevent_write_buffer(other, bufferevent_get_input(stream));
    if (evbuffer_get_length(bufferevent_get_output(other)) >= MAX_QUEUED_BYTES)
        bufferevent_disable(stream, EV_READ);
}

static void on_drained(struct bufferevent *stream, void *other)
{
    if (other)
        bufferevent_enable(other, EV_READ);
    else
        bufferevent_free(stream);
}

static void on_event(struct bufferevent *stream, short what, void *other)
{
    if (what & BEV_EVENT_CONNECTED)
        return;
    bufferevent_free(stream);
    if (other && evbuffer_get_length(bufferevent_get_output(other))) {
        bufferevent_disable(other, EV_READ);
        bufferevent_setcb(other, NULL, on_drained, on_event, NULL);
    } else if (other) {
        bufferevent_free(other);
    }
}

static void pair_with(struct bufferevent *stream, struct bufferevent *other)
{
    setsockopt(bufferevent_getfd(stream), IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    bufferevent_setcb(stream, on_readable, on_drained, on_event, other);
    bufferevent_enable(stream, EV_READ);
}

static void join_to_library(struct event_base *base, int fd)
{
    struct bufferevent *outer = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
    struct bufferevent *inner = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (bufferevent_socket_connect(inner, (struct sockaddr *)&library, sizeof library) < 0)
        fail("cannot reach the library: %s", strerror(errno));
    pair_with(outer, inner);
    pair_with(inner, outer);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *from, int size,
                        void *base)
{
    (void)listener, (void)from, (void)size;
    if (caller_is_other_user(fd))
        close(fd);
    else
        join_to_library(base, fd);
}

static void on_listener_error(struct evconnlistener *listener, void *base)
{
    (void)listener, (void)base;
    fail("cannot take a rank's connection: %s", strerror(errno));
}

static void *run(void *base)
{
    event_base_dispatch(base);
    return NULL;
}

static struct event_base *prepare(uint16_t port)
{
    library = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
    struct event_base *base = event_base_new();
    if (!base)
        fail("cannot make an event loop: %s", strerror(errno));
    return base;
}

void proxy_start(int listener_fd, uint16_t port)
{
    struct event_base *base = prepare(port);
    struct evconnlistener *listener = evconnlistener_new(base, on_accepted, base, 0, 0, listener_fd);
    if (!listener)
        fail("cannot watch the ranks' port: %s", strerror(errno));
    evconnlistener_set_error_cb(listener, on_listener_error);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, base);
    if (errno)
        fail("cannot start a thread: %s", strerror(errno));
}

void proxy_carry(int fd, uint16_t port)
{
    struct event_base *base = prepare(port);
    evutil_make_socket_nonblocking(fd);
    join_to_library(base, fd);
    run(base);
}
