/* blocking_link.h: messages over a socket, with calls that block, for programs that have no event loop. */
#pragma once

#include "wire/message.h"

#define BLOCKING_LINK_NO_TIMEOUT (-1)

/* Initialise a link as { .fd = fd }. */
struct blocking_link {
    int fd;
    struct buffer input;
    /* The size of the last message that was received, which is still at the front of `input`. */
    size_t consumed;
    /* Unless this is 0, a message of this kind is received without being decoded, and so has no `body`. */
    enum message_kind undecoded_kind;
};

bool blocking_link_send(struct blocking_link *link, enum message_kind kind, const void *body,
                        struct error *err);
bool blocking_link_send_frames(struct blocking_link *link, struct bytes frames, struct error *err);
/* Fails with ERR_TIMEOUT if the peer reads nothing for `timeout_ms`. The link can then only be closed. */
bool blocking_link_send_within(struct blocking_link *link, struct bytes frames, int timeout_ms,
                               struct error *err);
/* Fails with ERR_DISCONNECTED at the end of the stream. Fails with ERR_TIMEOUT if the peer is silent for
 * `timeout_ms`, and in that case no input is lost. So after poll(), call this with a timeout of 0 until it
 * gives ERR_TIMEOUT. */
bool blocking_link_receive(struct blocking_link *link, int timeout_ms, struct arena *arena,
                           struct message *message, struct error *err);
void blocking_link_close(struct blocking_link *link);
