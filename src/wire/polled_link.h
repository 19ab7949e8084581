/* polled_link.h: messages and descriptors over a Unix socket, for programs that poll for themselves. */
#pragma once

#include "wire/message.h"

#include <poll.h>

typedef VECTOR(struct pollfd) watch_vector;

/* Start one as { .fd = fd }. With an fd of -1 it is closed, and drops what is sent. */
struct polled_link {
    int fd;
    struct buffer input, output;
    size_t read, written; /* The fronts of those two that are done with. */
    VECTOR(int) descriptors;
};

enum polled_link_news {
    POLLED_LINK_MESSAGE,
    POLLED_LINK_QUIET,
    POLLED_LINK_ENDED, /* Or broken; `err` says which. The polled link is then closed. */
};

/* Never waits. The message's `encoded` lasts until the next call. */
enum polled_link_news polled_link_receive(struct polled_link *link, struct arena *arena,
                                          struct message *message, struct error *err);
/* The oldest descriptor that has come and is not yet taken, or -1. One comes no later than its message. */
int polled_link_take_descriptor(struct polled_link *link);

/* Sends what it can at once, and queues the rest. A failure is left for polled_link_receive to meet. */
void polled_link_send(struct polled_link *link, enum message_kind kind, const void *body);
void polled_link_flush(struct polled_link *link);
/* Waits until all is sent, or the peer has gone. */
void polled_link_drain(struct polled_link *link);
size_t polled_link_unsent_bytes(const struct polled_link *link);
/* After the poll, call polled_link_flush and polled_link_receive if it has any revents. */
struct pollfd polled_link_watch(const struct polled_link *link);
void polled_link_close(struct polled_link *link);

/* Sends a copy of `descriptor` with the first byte of `frames`, which must be next on the socket. The caller
 * sends the other bytes. Never waits. */
bool polled_link_pass_descriptor(int socket_fd, struct bytes frames, int descriptor);
/* False, with nothing sent, if the peer is behind with its reading. */
bool polled_link_send_with_descriptor(struct polled_link *link, enum message_kind kind, const void *body,
                                      int descriptor);

/* For a socket on which nothing has been sent, and which the caller is about to close. Neither waits. */
void polled_link_send_last(int socket_fd, enum message_kind kind, const void *body);
void polled_link_refuse(int socket_fd, const struct error *cause);
