/* conduit.h: messages and descriptors over a Unix socket, for programs that poll for themselves. */
#pragma once

#include "wire/message.h"

#include <poll.h>

typedef VECTOR(struct pollfd) watch_vector;

/* Start one as { .fd = fd }. With an fd of -1 it is closed, and drops what is sent. */
struct conduit {
    int fd;
    struct buffer input, output;
    size_t read, written; /* The fronts of those two that are done with. */
    VECTOR(int) descriptors;
};

enum conduit_news {
    CONDUIT_MESSAGE,
    CONDUIT_QUIET,
    CONDUIT_ENDED, /* Or broken; `err` says which. The conduit is then closed. */
};

/* Never waits. The message's `encoded` lasts until the next call. */
enum conduit_news conduit_receive(struct conduit *conduit, struct arena *arena, struct message *message,
                                  struct error *err);
/* The oldest descriptor that has come and is not yet taken, or -1. One comes no later than its message. */
int conduit_take_descriptor(struct conduit *conduit);

/* Sends what it can at once, and queues the rest. A failure is left for conduit_receive to meet. */
void conduit_send(struct conduit *conduit, enum message_kind kind, const void *body);
void conduit_flush(struct conduit *conduit);
/* Waits until all is sent, or the peer has gone. */
void conduit_drain(struct conduit *conduit);
size_t conduit_unsent_bytes(const struct conduit *conduit);
/* After the poll, call conduit_flush and conduit_receive if it has any revents. */
struct pollfd conduit_watch(const struct conduit *conduit);
void conduit_close(struct conduit *conduit);

/* Sends a copy of `descriptor` with the first byte of `frames`, which must be next on the socket. The caller
 * sends the other bytes. Never waits. */
bool conduit_pass_descriptor(int socket_fd, struct bytes frames, int descriptor);
/* False, with nothing sent, if the peer is behind with its reading. */
bool conduit_send_with_descriptor(struct conduit *conduit, enum message_kind kind, const void *body,
                                  int descriptor);

/* For a socket on which nothing has been sent, and which the caller is about to close. Neither waits. */
void conduit_send_last(int socket_fd, enum message_kind kind, const void *body);
void conduit_refuse(int socket_fd, const struct error *cause);
