/* polled_link.h: messages and descriptors over a Unix socket, for programs that call poll() themselves. */
#pragma once

#include "wire/message.h"

#include <poll.h>

typedef VECTOR(struct pollfd) pollfd_vector;

/* Initialise a link as { .fd = fd }. A link whose fd is -1 is closed, and drops whatever is sent. */
struct polled_link {
    int fd;
    struct buffer input, output;
    /* These count the bytes at the front of `input` and of `output` that have been dealt with. */
    size_t read, written;
    VECTOR(int) descriptors;
};

enum polled_link_result {
    POLLED_LINK_MESSAGE,
    POLLED_LINK_QUIET,
    POLLED_LINK_ENDED, /* The link has ended or failed, as `err` says, and is now closed. */
};

/* Returns the next message without waiting. The message's `encoded` is valid until the next call. */
enum polled_link_result polled_link_receive(struct polled_link *link, struct arena *arena,
                                            struct message *message, struct error *err);
/* Returns the oldest descriptor that has arrived and has not been taken, or -1. A descriptor arrives no later
 * than its message. */
int polled_link_take_descriptor(struct polled_link *link);

/* Sends as much as the socket accepts at once, and queues the rest. A failure is reported later, by
 * polled_link_receive. */
void polled_link_send(struct polled_link *link, enum message_kind kind, const void *body);
void polled_link_flush(struct polled_link *link);
/* Waits until all output is sent, or the peer has gone. */
void polled_link_drain(struct polled_link *link);
size_t polled_link_unsent_bytes(const struct polled_link *link);
/* Returns what to poll for. If the poll sets any of its revents, call polled_link_flush and
 * polled_link_receive. */
struct pollfd polled_link_pollfd(const struct polled_link *link);
void polled_link_close(struct polled_link *link);

/* Sends a copy of `descriptor` together with the first byte of `frames`, which must be the next byte due on
 * the socket. The caller sends the other bytes. This call never waits. */
bool polled_link_pass_descriptor(int socket_fd, struct bytes frames, int descriptor);
/* Returns false, and sends nothing, if the peer is behind with its reading. */
bool polled_link_send_with_descriptor(struct polled_link *link, enum message_kind kind, const void *body,
                                      int descriptor);

/* These two are for a socket on which nothing has been sent, and which the caller is about to close. Neither
 * waits. */
void polled_link_send_last(int socket_fd, enum message_kind kind, const void *body);
void polled_link_refuse(int socket_fd, const struct error *cause);
