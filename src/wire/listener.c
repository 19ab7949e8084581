#include "wire/listener.h"

#include "base/alloc.h"
#include "os/log.h"
#include "wire/timer.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* Between batches, the loop reads from the connections that it has, and closes those that have been
     * freed. */
    ACCEPTS_PER_PASS = 8,
    BACK_OFF_MS = 100,
};

struct listener {
    struct event *socket;
    struct timer *back_off_timer;
    listener_handler *handler;
    void *context;
    bool paused;
};

/* When no descriptor is free, accept() fails at once and the listener would spin. So the listener stops for a
 * while, and new connections wait in the kernel's backlog. */
static void back_off(struct listener *listener)
{
    log_warning("cannot take a connection: %s", strerror(errno));
    event_del(listener->socket);
    timer_in_ms(listener->back_off_timer, BACK_OFF_MS);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct listener *listener = context;
    for (int i = 0; i < ACCEPTS_PER_PASS && !listener->paused; i++) {
        struct sockaddr_storage from;
        int connected =
            accept4(fd, (struct sockaddr *)&from, &(socklen_t){ sizeof from }, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connected < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
                back_off(listener);
            return;
        }
        listener->handler(listener->context, connected, (struct sockaddr *)&from);
    }
}

static void on_back_off_over(void *context)
{
    const struct listener *listener = context;
    if (!listener->paused)
        event_add(listener->socket, NULL);
}

struct listener *listener_new(struct event_base *base, int fd, listener_handler *handler, void *context)
{
    struct listener *listener = xmalloc(sizeof *listener);
    evutil_make_socket_nonblocking(fd);
    *listener = (struct listener){
        .socket = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, listener),
        .back_off_timer = timer_new(base, on_back_off_over, listener),
        .handler = handler,
        .context = context,
    };
    event_add(listener->socket, NULL);
    return listener;
}

void listener_pause(struct listener *listener, bool paused)
{
    if (paused && !listener->paused)
        event_del(listener->socket);
    else if (!paused && listener->paused)
        event_add(listener->socket, NULL);
    listener->paused = paused;
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    int fd = event_get_fd(listener->socket);
    event_free(listener->socket);
    close(fd);
    timer_free(listener->back_off_timer);
    free(listener);
}
