#include "wire/conduit.h"

#include "os/files.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 16 * 1024,
    LONGEST_READ_BYTES = 1024 * 1024,
    KEPT_BUFFER_BYTES = 512 * 1024,
    MOST_UNTAKEN_DESCRIPTORS = 64,
};

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static void keep_descriptors(struct conduit *conduit, struct msghdr *message)
{
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
        if (conduit->descriptors.count < MOST_UNTAKEN_DESCRIPTORS)
            vector_push(&conduit->descriptors, fd);
        else
            close(fd);
    }
}

/* A launch can be megabytes, and its room would be copied into every process that is forked later. */
static void drop_front(struct buffer *buffer, size_t *done)
{
    if (*done == buffer->size && buffer->capacity > KEPT_BUFFER_BYTES)
        buffer_free(buffer);
    else
        buffer_drop_front(buffer, *done);
    *done = 0;
}

static ssize_t fill(struct conduit *conduit, size_t missing)
{
    struct buffer *input = &conduit->input;
    drop_front(input, &conduit->read);
    size_t room = MIN(missing, LONGEST_READ_BYTES) + READ_BYTES;
    union rights rights;
    struct iovec data = { buffer_reserve(input, room), room };
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights
    };
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(conduit->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (got > 0) {
        buffer_resize(input, input->size + (size_t)got);
        keep_descriptors(conduit, &message);
    }
    return got;
}

enum conduit_news conduit_receive(struct conduit *conduit, struct arena *arena, struct message *message,
                                  struct error *err)
{
    for (;;) {
        size_t held = conduit->input.size - conduit->read;
        struct frame_header header = { 0 };
        if (held >= FRAME_HEADER_BYTES &&
            !message_read_header(conduit->input.data + conduit->read, &header, err))
            break;
        size_t size = FRAME_HEADER_BYTES + (size_t)header.body_size;
        if (held >= size) {
            struct bytes body = { conduit->input.data + conduit->read + FRAME_HEADER_BYTES,
                                  header.body_size };
            conduit->read += size;
            if (message_decode(header.kind, body, arena, message, err))
                return CONDUIT_MESSAGE;
            break;
        }
        ssize_t got = conduit->fd < 0 ? 0 : fill(conduit, size - held);
        if (got < 0 && errno == EAGAIN)
            return CONDUIT_QUIET;
        if (got <= 0) {
            error_fill(err, ERR_DISCONNECTED, "%s", got ? strerror(errno) : "it hung up");
            break;
        }
    }
    conduit_close(conduit);
    return CONDUIT_ENDED;
}

int conduit_take_descriptor(struct conduit *conduit)
{
    if (!conduit->descriptors.count)
        return -1;
    int *all = conduit->descriptors.items, oldest = all[0];
    memmove(all, all + 1, --conduit->descriptors.count * sizeof *all);
    return oldest;
}

size_t conduit_unsent_bytes(const struct conduit *conduit)
{
    return conduit->output.size - conduit->written;
}

void conduit_flush(struct conduit *conduit)
{
    size_t unsent = conduit_unsent_bytes(conduit);
    if (!unsent)
        return;
    ssize_t sent =
        send(conduit->fd, conduit->output.data + conduit->written, unsent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        conduit->written += (size_t)sent;
    else if (errno != EAGAIN && errno != EINTR)
        conduit->written += unsent;
    if (conduit->written >= conduit_unsent_bytes(conduit))
        drop_front(&conduit->output, &conduit->written);
}

void conduit_send(struct conduit *conduit, enum message_kind kind, const void *body)
{
    if (conduit->fd < 0)
        return;
    message_encode(kind, body, &conduit->output);
    conduit_flush(conduit);
}

void conduit_drain(struct conduit *conduit)
{
    while (conduit_unsent_bytes(conduit)) {
        poll(&(struct pollfd){ conduit->fd, POLLOUT, 0 }, 1, -1);
        conduit_flush(conduit);
    }
}

struct pollfd conduit_watch(const struct conduit *conduit)
{
    return (struct pollfd){ conduit->fd, conduit_unsent_bytes(conduit) ? POLLIN | POLLOUT : POLLIN, 0 };
}

void conduit_close(struct conduit *conduit)
{
    fd_close(&conduit->fd);
    buffer_free(&conduit->input);
    buffer_free(&conduit->output);
    vector_each (fd, &conduit->descriptors)
        close(*fd);
    vector_free(&conduit->descriptors);
    *conduit = (struct conduit){ .fd = -1 };
}

bool conduit_pass_descriptor(int socket_fd, struct bytes frames, int descriptor)
{
    union rights rights = { .room = { 0 } };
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

bool conduit_send_with_descriptor(struct conduit *conduit, enum message_kind kind, const void *body,
                                  int descriptor)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    if (conduit_unsent_bytes(conduit) ||
        !conduit_pass_descriptor(conduit->fd, buffer_bytes(&frame), descriptor))
        return false;
    buffer_append(&conduit->output, frame.data + 1, frame.size - 1);
    conduit_flush(conduit);
    return true;
}

void conduit_send_last(int socket_fd, enum message_kind kind, const void *body)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    send(socket_fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void conduit_refuse(int socket_fd, const struct error *cause)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode_refusal(cause, &frame);
    send(socket_fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
