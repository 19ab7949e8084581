/* channel.h: messages over a socket, for programs that have no event loop. */
#pragma once

#include "wire/message.h"

#define CHANNEL_NO_TIMEOUT (-1)

/* Start one as { .fd = fd }. */
struct channel {
    int fd;
    struct buffer input;
    size_t consumed; /* The front of the input that was handed out last. */
};

bool channel_send(struct channel *channel, enum message_kind kind, const void *body, struct error *err);
bool channel_send_frames(struct channel *channel, struct bytes frames, struct error *err);
/* ERR_TIMEOUT if the peer takes nothing for that long. The channel is then good only for closing. */
bool channel_send_within(struct channel *channel, struct bytes frames, int timeout_ms, struct error *err);
/* ERR_DISCONNECTED at the end of the stream. ERR_TIMEOUT, which loses nothing, if it stays silent that long:
 * so after poll(), call it with 0 until it says that. */
bool channel_receive(struct channel *channel, int timeout_ms, struct arena *arena, struct message *message,
                     struct error *err);
void channel_close(struct channel *channel);
