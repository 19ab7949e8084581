#include "wire/channel.h"

#include "os/files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096
};

bool channel_send_within(struct channel *channel, struct bytes frames, int timeout_ms, struct error *err)
{
    for (size_t done = 0; done < frames.size;) {
        ssize_t sent = send(channel->fd, frames.data + done, frames.size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        struct pollfd writable = { .fd = channel->fd, .events = POLLOUT };
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return error_set(err, ERR_DISCONNECTED, "the connection was lost: %s", strerror(errno));
        else if (TEMP_FAILURE_RETRY(poll(&writable, 1, timeout_ms)) == 0)
            return error_set(err, ERR_TIMEOUT, "nothing was taken for %d s", timeout_ms / 1000);
    }
    return true;
}

bool channel_send_frames(struct channel *channel, struct bytes frames, struct error *err)
{
    return channel_send_within(channel, frames, CHANNEL_NO_TIMEOUT, err);
}

bool channel_send(struct channel *channel, enum message_kind kind, const void *body, struct error *err)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    struct frame_header header;
    message_encode(kind, body, &frame);
    return message_read_header(frame.data, &header, err) &&
           channel_send_frames(channel, buffer_bytes(&frame), err);
}

static bool fill(struct channel *channel, size_t size, int timeout_ms, struct error *err)
{
    struct buffer *input = &channel->input;
    while (input->size < size) {
        struct pollfd readable = { .fd = channel->fd, .events = POLLIN };
        if (TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) == 0)
            return error_set(err, ERR_TIMEOUT, "nothing came for %d s", timeout_ms / 1000);
        size_t room = MAX(size - input->size, READ_BYTES);
        ssize_t got = TEMP_FAILURE_RETRY(read(channel->fd, buffer_reserve(input, room), room));
        if (got <= 0)
            return error_set(err, ERR_DISCONNECTED, "the connection was lost%s%s", got ? ": " : "",
                             got ? strerror(errno) : "");
        buffer_resize(input, input->size + (size_t)got);
    }
    return true;
}

bool channel_receive(struct channel *channel, int timeout_ms, struct arena *arena, struct message *message,
                     struct error *err)
{
    buffer_drop_front(&channel->input, channel->consumed);
    channel->consumed = 0;
    struct frame_header header;
    if (!fill(channel, FRAME_HEADER_BYTES, timeout_ms, err) ||
        !message_read_header(channel->input.data, &header, err) ||
        !fill(channel, FRAME_HEADER_BYTES + (size_t)header.body_size, timeout_ms, err))
        return false;
    channel->consumed = FRAME_HEADER_BYTES + (size_t)header.body_size;
    struct bytes body = { channel->input.data + FRAME_HEADER_BYTES, header.body_size };
    return message_decode(header.kind, body, arena, message, err);
}

void channel_close(struct channel *channel)
{
    fd_close(&channel->fd);
    buffer_free(&channel->input);
    channel->consumed = 0;
}
