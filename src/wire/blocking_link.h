/* blocking_link.h: messages over a socket, for programs that have no event loop. */
#pragma once

#include "wire/message.h"

#define BLOCKING_LINK_NO_TIMEOUT (-1)

/* Start one as { .fd = fd }. */
struct blocking_link {
    int fd;
    struct buffer input;
    size_t consumed; /* The front of the input that was handed out last. */
};

bool blocking_link_send(struct blocking_link *link, enum message_kind kind, const void *body,
                        struct error *err);
bool blocking_link_send_frames(struct blocking_link *link, struct bytes frames, struct error *err);
/* ERR_TIMEOUT if the peer takes nothing for that long. The blocking link is then good only for closing. */
bool blocking_link_send_within(struct blocking_link *link, struct bytes frames, int timeout_ms,
                               struct error *err);
/* ERR_DISCONNECTED at the end of the stream. ERR_TIMEOUT, which loses nothing, if it stays silent that long:
 * so after poll(), call it with 0 until it says that. */
bool blocking_link_receive(struct blocking_link *link, int timeout_ms, struct arena *arena,
                           struct message *message, struct error *err);
void blocking_link_close(struct blocking_link *link);
