#include "wire/blocking_link.h"

#include "os/files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 4096
};

bool blocking_link_send_within(struct blocking_link *link, struct bytes frames, int timeout_ms,
                               struct error *err)
{
    for (size_t done = 0; done < frames.size;) {
        ssize_t sent = send(link->fd, frames.data + done, frames.size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        struct pollfd writable = { .fd = link->fd, .events = POLLOUT };
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return error_set(err, ERR_DISCONNECTED, "the connection was lost: %s", strerror(errno));
        else if (TEMP_FAILURE_RETRY(poll(&writable, 1, timeout_ms)) == 0)
            return error_set(err, ERR_TIMEOUT, "nothing was taken for %d s", timeout_ms / 1000);
    }
    return true;
}

bool blocking_link_send_frames(struct blocking_link *link, struct bytes frames, struct error *err)
{
    return blocking_link_send_within(link, frames, BLOCKING_LINK_NO_TIMEOUT, err);
}

bool blocking_link_send(struct blocking_link *link, enum message_kind kind, const void *body,
                        struct error *err)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    struct frame_header header;
    message_encode(kind, body, &frame);
    return message_read_header(frame.data, &header, err) &&
           blocking_link_send_frames(link, buffer_bytes(&frame), err);
}

static bool fill(struct blocking_link *link, size_t size, int timeout_ms, struct error *err)
{
    struct buffer *input = &link->input;
    while (input->size < size) {
        struct pollfd readable = { .fd = link->fd, .events = POLLIN };
        if (TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) == 0)
            return error_set(err, ERR_TIMEOUT, "nothing came for %d s", timeout_ms / 1000);
        size_t wanted = MAX(size - input->size, READ_BYTES);
        ssize_t got = TEMP_FAILURE_RETRY(read(link->fd, buffer_reserve(input, wanted), wanted));
        if (got <= 0)
            return error_set(err, ERR_DISCONNECTED, "the connection was lost%s%s", got ? ": " : "",
                             got ? strerror(errno) : "");
        buffer_resize(input, input->size + (size_t)got);
    }
    return true;
}

bool blocking_link_receive(struct blocking_link *link, int timeout_ms, struct arena *arena,
                           struct message *message, struct error *err)
{
    buffer_drop_front(&link->input, link->consumed);
    link->consumed = 0;
    struct frame_header header;
    if (!fill(link, FRAME_HEADER_BYTES, timeout_ms, err) ||
        !message_read_header(link->input.data, &header, err) ||
        !fill(link, FRAME_HEADER_BYTES + (size_t)header.body_size, timeout_ms, err))
        return false;
    link->consumed = FRAME_HEADER_BYTES + (size_t)header.body_size;
    struct bytes body = { link->input.data + FRAME_HEADER_BYTES, header.body_size };
    if (!link->undecoded_kind || header.kind != link->undecoded_kind)
        return message_decode(header.kind, body, arena, message, err);
    *message = (struct message){ .kind = header.kind, .encoded = body };
    return true;
}

void blocking_link_close(struct blocking_link *link)
{
    fd_close(&link->fd);
    buffer_free(&link->input);
    link->consumed = 0;
}
