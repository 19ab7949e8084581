/* tunnel.h: carries many TCP connections over one pair of streams, for `rota forward`.
 *
 * One end adds the connections that it accepts, and the other end dials a connection for each. Every
 * connection has a window of its own, so a reader that stalls holds up no other connection. */
#pragma once

#include <stdbool.h>

struct event_base;
struct tunnel;

struct tunnel_handlers {
    void *context;
    /* Only the dialling end has this handler. It returns a connected socket, or -1. */
    int (*dial)(void *context);
    /* Only the accepting end has this handler. It is called once the other end has started. */
    void (*on_ready)(void *context);
    /* `is_garbled` says that the input held something other than the tunnel's frames. */
    void (*on_end)(void *context, bool is_garbled);
};

/* The tunnel borrows the two descriptors. */
struct tunnel *tunnel_open(struct event_base *base, int input_fd, int output_fd,
                           struct tunnel_handlers handlers);
/* Takes the socket, and has the other end dial a connection for it. */
void tunnel_add(struct tunnel *tunnel, int fd);
void tunnel_close(struct tunnel *tunnel);
