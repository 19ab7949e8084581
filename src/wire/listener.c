#include "wire/listener.h"

#include "base/alloc.h"
#include "os/log.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <string.h>

struct listener {
    struct evconnlistener *socket;
    struct event *rest;
    listener_handler *handler;
    void *context;
    bool paused;
};

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *from, int size,
                      void *context)
{
    (void)socket, (void)size;
    const struct listener *listener = context;
    listener->handler(listener->context, fd, from);
}

/* With no descriptor to spare the listener would spin, so it rests, and callers wait in its backlog. */
static void on_error(struct evconnlistener *socket, void *context)
{
    log_warning("cannot take a connection: %s", strerror(errno));
    evconnlistener_disable(socket);
    evtimer_add(((struct listener *)context)->rest, &(struct timeval){ .tv_sec = 1 });
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    const struct listener *listener = context;
    if (!listener->paused)
        evconnlistener_enable(listener->socket);
}

struct listener *listener_new(struct event_base *base, int fd, listener_handler *handler, void *context)
{
    struct listener *listener = xmalloc(sizeof *listener);
    evutil_make_socket_nonblocking(fd);
    *listener = (struct listener){
        .socket = evconnlistener_new(base, on_accept, listener, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                     0, fd),
        .rest = evtimer_new(base, on_rested, listener),
        .handler = handler,
        .context = context,
    };
    evconnlistener_set_error_cb(listener->socket, on_error);
    return listener;
}

void listener_pause(struct listener *listener, bool paused)
{
    if (paused && !listener->paused)
        evconnlistener_disable(listener->socket);
    else if (!paused && listener->paused)
        evconnlistener_enable(listener->socket);
    listener->paused = paused;
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    evconnlistener_free(listener->socket);
    event_free(listener->rest);
    free(listener);
}
