#include "wire/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* This many bytes are read ahead while the link is paused. */
enum {
    PAUSED_INPUT_BYTES = 4096
};

struct link {
    struct bufferevent *stream;
    const struct link_transport *transport;
    const struct link_handlers *handlers;
    void (*on_open)(void *context);
    void *context;
    int direct_fd; /* The socket, if the stream is a plain socket. Otherwise it is -1. */
    size_t max_bytes;
    const struct link_meter *meter;
    void *meter_context;
    bool admitted; /* The meter has admitted the message that is arriving. */
    bool paused;
    bool broken; /* The stream has failed, after which OpenSSL forbids a shutdown. */
    /* These say that a handler is running, and that the handler has freed the link. */
    bool delivering, freed;
};

void link_fail(struct link *link, const struct error *cause)
{
    bufferevent_disable(link->stream, EV_READ | EV_WRITE);
    link->paused = true;
    link->handlers->on_close(link->context, cause);
}

static bool check_size(const struct link *link, const struct frame_header *header, struct error *err)
{
    return header->body_size <= link->max_bytes ||
           error_set(err, ERR_TOO_LARGE, "a message of %u bytes is over this connection's limit of %zu",
                     header->body_size, link->max_bytes);
}

static bool check_admitted(struct link *link, const struct frame_header *header, struct error *err)
{
    link->admitted =
        link->admitted || !link->meter || link->meter->admit(link->meter_context, header->body_size, err);
    return link->admitted;
}

/* Returns false when there is no whole message to deliver. */
static bool deliver_one(struct link *link, struct evbuffer *input)
{
    struct frame_header header;
    struct error err;
    if (evbuffer_get_length(input) < FRAME_HEADER_BYTES)
        return false;
    if (!message_read_header(evbuffer_pullup(input, FRAME_HEADER_BYTES), &header, &err) ||
        !check_size(link, &header, &err) || !check_admitted(link, &header, &err)) {
        link_fail(link, &err);
        return false;
    }
    size_t size = FRAME_HEADER_BYTES + (size_t)header.body_size;
    if (evbuffer_get_length(input) < size)
        return false;

    link->admitted = false;
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes body = { (char *)evbuffer_pullup(input, (ev_ssize_t)size) + FRAME_HEADER_BYTES,
                          header.body_size };
    struct message message;
    if (message_decode(header.kind, body, &arena, &message, &err))
        link->handlers->on_message(link->context, &message);
    else
        link_fail(link, &err);
    evbuffer_drain(input, size);
    return true;
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct link *link = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    link->delivering = true;
    while (!link->paused && !link->freed && deliver_one(link, input))
        continue;
    link->delivering = false;
    if (link->freed)
        link_free(link);
    else if (link->paused && evbuffer_get_length(input) > PAUSED_INPUT_BYTES)
        bufferevent_disable(stream, EV_READ);
}

static void on_written(struct bufferevent *stream, void *context)
{
    (void)stream;
    const struct link *link = context;
    if (link->meter && !link->admitted && !link_unsent_bytes(link))
        link->meter->on_drained(link->meter_context);
}

static void on_event(struct bufferevent *stream, short what, void *context)
{
    struct link *link = context;
    struct error err;
    if ((what & BEV_EVENT_CONNECTED) && link->on_open)
        link->on_open(link->context);
    if (what == BEV_EVENT_CONNECTED)
        return;
    link->broken = what & BEV_EVENT_ERROR;
    bool midway = evbuffer_get_length(bufferevent_get_input(stream)) > 0;
    if (what & BEV_EVENT_TIMEOUT)
        error_fill(&err, ERR_TIMEOUT, "it was silent for too long");
    else if (midway && !link->paused)
        error_fill(&err, ERR_PROTOCOL, "it closed in the middle of a message");
    else if (link->transport)
        link->transport->explain(stream, &err);
    else
        error_fill(&err, ERR_DISCONNECTED, "%s", what & BEV_EVENT_ERROR ? strerror(errno) : "it hung up");
    link_fail(link, (what & BEV_EVENT_EOF) && !midway ? NULL : &err);
}

struct link *link_over(struct bufferevent *stream, const struct link_transport *transport,
                       const struct link_handlers *handlers, void *context)
{
    struct link *link = xmalloc(sizeof *link);
    *link = (struct link){ .stream = stream,
                           .transport = transport,
                           .handlers = handlers,
                           .context = context,
                           .direct_fd = -1,
                           .max_bytes = SIZE_MAX };
    bufferevent_setcb(stream, on_readable, on_written, on_event, link);
    bufferevent_enable(stream, EV_READ);
    return link;
}

struct link *link_new(struct event_base *base, int fd, const struct link_handlers *handlers, void *context)
{
    evutil_make_socket_nonblocking(fd);
    struct link *link =
        link_over(bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE), NULL, handlers, context);
    link->direct_fd = fd;
    return link;
}

void link_send_frames(struct link *link, struct bytes frames)
{
    /* Writing at once saves a pass of the loop and two changes to the set of polled events. A failure is
     * ignored here, since the stream will meet it again and report it. */
    ssize_t sent = 0;
    if (link->direct_fd >= 0 && !link_unsent_bytes(link))
        sent = send(link->direct_fd, frames.data, frames.size, MSG_NOSIGNAL);
    sent = MAX(sent, 0);
    if ((size_t)sent < frames.size)
        bufferevent_write(link->stream, frames.data + sent, frames.size - (size_t)sent);
}

void link_send(struct link *link, enum message_kind kind, const void *body)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(kind, body, &frame);
    link_send_frames(link, buffer_bytes(&frame));
}

void link_pass_on(struct link *link, const struct message *message)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_wrap(message->kind, message->encoded, &frame);
    link_send_frames(link, buffer_bytes(&frame));
}

size_t link_unsent_bytes(const struct link *link)
{
    return evbuffer_get_length(bufferevent_get_output(link->stream));
}

void link_pause(struct link *link, bool paused)
{
    link->paused = paused;
    if (paused || link->delivering || !evbuffer_get_length(bufferevent_get_input(link->stream)))
        return;
    bufferevent_enable(link->stream, EV_READ);
    bufferevent_trigger(link->stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
}

void link_set_timeout(struct link *link, int seconds)
{
    bufferevent_set_timeouts(link->stream, seconds ? &(struct timeval){ .tv_sec = seconds } : NULL, NULL);
}

void link_set_limit(struct link *link, size_t max_bytes)
{
    link->max_bytes = max_bytes;
}

void link_set_meter(struct link *link, const struct link_meter *meter, void *context)
{
    link->meter = meter;
    link->meter_context = context;
}

bool link_has_hung_up(const struct link *link)
{
    return poll(&(struct pollfd){ bufferevent_getfd(link->stream), POLLRDHUP, 0 }, 1, 0) > 0;
}

void link_refuse(struct link *link, const struct error *why)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode_refusal(why, &frame);
    if (!link->transport)
        link_send_frames(link, buffer_bytes(&frame));
    else if (!link->broken && !link_unsent_bytes(link))
        link->transport->send_last(link->stream, buffer_bytes(&frame));
}

void link_on_open(struct link *link, void (*on_open)(void *context))
{
    link->on_open = on_open;
}

struct bufferevent *link_stream(const struct link *link)
{
    return link->stream;
}

void link_hang_up(struct link *link)
{
    if (link && link->transport && !link->broken)
        link->transport->shut_down(link->stream);
    link_free(link);
}

void link_free(struct link *link)
{
    if (!link)
        return;
    link->freed = true;
    if (link->delivering)
        return;
    bufferevent_free(link->stream);
    free(link);
}

/* A TLS stream that has a deferred callback is released only after the loop has run that callback. */
void link_free_loop(struct event_base *base)
{
    event_base_loop(base, EVLOOP_NONBLOCK);
    event_base_free(base);
}
