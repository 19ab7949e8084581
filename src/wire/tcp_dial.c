/* The dial of tcp_socket.h has a file of its own, so that commands which use the rest of that header need not
 * load libevent. */
#include "wire/tcp_socket.h"

#include "os/files.h"

#include <errno.h>
#include <event2/event.h>

struct tcp_dial {
    int fd, failure;
    struct event *event;
    tcp_dial_handler *handler;
    void *context;
};

static void on_dial_over(evutil_socket_t fd, short what, void *context)
{
    struct tcp_dial *dial = context, over = *dial;
    if (!over.failure && (what & EV_TIMEOUT))
        over.failure = ETIMEDOUT;
    if (!over.failure)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &over.failure, &(socklen_t){ sizeof over.failure });
    if (!over.failure) {
        tcp_tune(fd);
        dial->fd = -1;
    }
    tcp_dial_cancel(dial);
    over.handler(over.context, over.failure ? -1 : fd, over.failure);
}

struct tcp_dial *tcp_dial(struct event_base *base, const struct endpoint *endpoint, int timeout_s,
                          tcp_dial_handler *handler, void *context)
{
    struct tcp_dial *dial = xmalloc(sizeof *dial);
    *dial = (struct tcp_dial){ .handler = handler, .context = context };
    if ((dial->fd = tcp_begin_connect(endpoint)) < 0)
        dial->failure = errno;
    dial->event = event_new(base, dial->fd, EV_WRITE, on_dial_over, dial);
    if (dial->failure)
        event_active(dial->event, EV_WRITE, 0);
    else
        event_add(dial->event, &(struct timeval){ .tv_sec = timeout_s });
    return dial;
}

void tcp_dial_cancel(struct tcp_dial *dial)
{
    if (!dial)
        return;
    event_free(dial->event);
    fd_close(&dial->fd);
    free(dial);
}
