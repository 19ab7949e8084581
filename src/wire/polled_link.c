#include "wire/polled_link.h"

#include "os/files.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 16 * 1024,
    MAX_READ_BYTES = 1024 * 1024,
    KEPT_BUFFER_BYTES = 512 * 1024,
    MAX_UNTAKEN_DESCRIPTORS = 64,
};

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

static void keep_descriptors(struct polled_link *link, struct msghdr *message)
{
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
        if (link->descriptors.count < MAX_UNTAKEN_DESCRIPTORS)
            vector_push(&link->descriptors, fd);
        else
            close(fd);
    }
}

/* A launch can take megabytes. A buffer that large is freed, since it would otherwise be copied into every
 * process that is forked later. */
static void drop_front(struct buffer *buffer, size_t *done)
{
    if (*done == buffer->size && buffer->capacity > KEPT_BUFFER_BYTES)
        buffer_free(buffer);
    else
        buffer_drop_front(buffer, *done);
    *done = 0;
}

static ssize_t fill(struct polled_link *link, size_t missing)
{
    struct buffer *input = &link->input;
    drop_front(input, &link->read);
    size_t space = MIN(missing, MAX_READ_BYTES) + READ_BYTES;
    union rights rights;
    struct iovec data = { buffer_reserve(input, space), space };
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights
    };
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(link->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (got > 0) {
        buffer_resize(input, input->size + (size_t)got);
        keep_descriptors(link, &message);
    }
    return got;
}

enum polled_link_result polled_link_receive(struct polled_link *link, struct arena *arena,
                                            struct message *message, struct error *err)
{
    for (;;) {
        size_t held = link->input.size - link->read;
        struct frame_header header = { 0 };
        if (held >= FRAME_HEADER_BYTES && !message_read_header(link->input.data + link->read, &header, err))
            break;
        size_t size = FRAME_HEADER_BYTES + (size_t)header.body_size;
        if (held >= size) {
            struct bytes body = { link->input.data + link->read + FRAME_HEADER_BYTES, header.body_size };
            link->read += size;
            if (message_decode(header.kind, body, arena, message, err))
                return POLLED_LINK_MESSAGE;
            break;
        }
        ssize_t got = link->fd < 0 ? 0 : fill(link, size - held);
        if (got < 0 && errno == EAGAIN)
            return POLLED_LINK_QUIET;
        if (got <= 0) {
            error_fill(err, ERR_DISCONNECTED, "%s", got ? strerror(errno) : "it hung up");
            break;
        }
    }
    polled_link_close(link);
    return POLLED_LINK_ENDED;
}

int polled_link_take_descriptor(struct polled_link *link)
{
    if (!link->descriptors.count)
        return -1;
    int *all = link->descriptors.items, oldest = all[0];
    memmove(all, all + 1, --link->descriptors.count * sizeof *all);
    return oldest;
}

size_t polled_link_unsent_bytes(const struct polled_link *link)
{
    return link->output.size - link->written;
}

void polled_link_flush(struct polled_link *link)
{
    size_t unsent = polled_link_unsent_bytes(link);
    if (!unsent)
        return;
    ssize_t sent = send(link->fd, link->output.data + link->written, unsent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        link->written += (size_t)sent;
    else if (errno != EAGAIN && errno != EINTR)
        link->written += unsent;
    if (link->written >= polled_link_unsent_bytes(link))
        drop_front(&link->output, &link->written);
}

void polled_link_send(struct polled_link *link, enum message_kind kind, const void *body)
{
    if (link->fd < 0)
        return;
    message_encode(kind, body, &link->output);
    polled_link_flush(link);
}

void polled_link_drain(struct polled_link *link)
{
    while (polled_link_unsent_bytes(link)) {
        poll(&(struct pollfd){ link->fd, POLLOUT, 0 }, 1, -1);
        polled_link_flush(link);
    }
}

struct pollfd polled_link_pollfd(const struct polled_link *link)
{
    return (struct pollfd){ link->fd, polled_link_unsent_bytes(link) ? POLLIN | POLLOUT : POLLIN, 0 };
}

void polled_link_close(struct polled_link *link)
{
    fd_close(&link->fd);
    buffer_free(&link->input);
    buffer_free(&link->output);
    vector_each (fd, &link->descriptors)
        close(*fd);
    vector_free(&link->descriptors);
    *link = (struct polled_link){ .fd = -1 };
}

bool polled_link_pass_descriptor(int socket_fd, struct bytes frames, int descriptor)
{
    union rights rights = { .space = { 0 } };
    rights.header.cmsg_len = CMSG_LEN(sizeof descriptor);
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.header), &descriptor, sizeof descriptor);
    struct iovec data = { (void *)frames.data, 1 };
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights
    };
    return sendmsg(socket_fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

bool polled_link_send_with_descriptor(struct polled_link *link, enum message_kind kind, const void *body,
                                      int descriptor)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    if (polled_link_unsent_bytes(link) ||
        !polled_link_pass_descriptor(link->fd, buffer_bytes(&frame), descriptor))
        return false;
    buffer_append(&link->output, frame.data + 1, frame.size - 1);
    polled_link_flush(link);
    return true;
}

void polled_link_send_last(int socket_fd, enum message_kind kind, const void *body)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    send(socket_fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void polled_link_refuse(int socket_fd, const struct error *cause)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode_refusal(cause, &frame);
    send(socket_fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
