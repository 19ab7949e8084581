#include "wire/tunnel.h"

#include "base/alloc.h"
#include "base/map.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <sys/socket.h>

enum {
    /* A connection is not read while the other end has this much of its data left to deliver. */
    WINDOW_BYTES = 1024 * 1024,
};

enum frame_kind {
    FRAME_READY = 1,
    FRAME_OPEN = 2,
    FRAME_DATA = 3,      /* `size` bytes follow the header. */
    FRAME_DELIVERED = 4, /* `size` more bytes have been written to the connection. */
    FRAME_END = 5,       /* No more data will come, though data may still go the other way. */
    FRAME_ABORT = 6,
};

/* On the streams, each member is in network byte order. */
struct frame {
    uint32_t kind, connection, size;
};

struct tunnel {
    struct event_base *base;
    struct bufferevent *input, *output;
    struct tunnel_handlers handlers;
    struct map connections;
    uint32_t last_id;
};

struct connection {
    struct tunnel *tunnel;
    uint32_t id;
    struct bufferevent *socket;
    uint32_t sent_bytes;     /* The bytes that the other end has yet to deliver. */
    uint32_t received_bytes; /* The bytes whose delivery this end has yet to report. */
    bool sent_end, received_end;
};

static void send_frame(struct tunnel *tunnel, enum frame_kind kind, uint32_t connection, uint32_t size)
{
    struct frame frame = { htonl(kind), htonl(connection), htonl(size) };
    bufferevent_write(tunnel->output, &frame, sizeof frame);
}

static void free_connection(void *context)
{
    struct connection *connection = context;
    bufferevent_free(connection->socket);
    free(connection);
}

static void drop(struct connection *connection)
{
    map_put_id(&connection->tunnel->connections, connection->id, NULL);
    free_connection(connection);
}

/* Passes the other end's close on to the socket, once all the data before that close has been written. */
static void finish_if_due(struct connection *connection)
{
    if (!connection->received_end || connection->received_bytes)
        return;
    shutdown(bufferevent_getfd(connection->socket), SHUT_WR);
    if (connection->sent_end)
        drop(connection);
}

static void on_socket_data(struct bufferevent *socket, void *context)
{
    struct connection *connection = context;
    struct evbuffer *data = bufferevent_get_input(socket);
    uint32_t size = (uint32_t)evbuffer_get_length(data);
    send_frame(connection->tunnel, FRAME_DATA, connection->id, size);
    bufferevent_write_buffer(connection->tunnel->output, data);
    connection->sent_bytes += size;
    if (connection->sent_bytes >= WINDOW_BYTES)
        bufferevent_disable(socket, EV_READ);
}

static void on_socket_drained(struct bufferevent *socket, void *context)
{
    (void)socket;
    struct connection *connection = context;
    send_frame(connection->tunnel, FRAME_DELIVERED, connection->id, connection->received_bytes);
    connection->received_bytes = 0;
    finish_if_due(connection);
}

static void on_socket_event(struct bufferevent *socket, short what, void *context)
{
    (void)socket;
    struct connection *connection = context;
    if (what == (BEV_EVENT_READING | BEV_EVENT_EOF)) {
        connection->sent_end = true;
        send_frame(connection->tunnel, FRAME_END, connection->id, 0);
        finish_if_due(connection);
    } else {
        send_frame(connection->tunnel, FRAME_ABORT, connection->id, 0);
        drop(connection);
    }
}

static void add_connection(struct tunnel *tunnel, uint32_t id, int fd)
{
    struct connection *connection = xmalloc(sizeof *connection);
    evutil_make_socket_nonblocking(fd);
    *connection =
        (struct connection){ tunnel, id, bufferevent_socket_new(tunnel->base, fd, BEV_OPT_CLOSE_ON_FREE) };
    bufferevent_setcb(connection->socket, on_socket_data, on_socket_drained, on_socket_event, connection);
    bufferevent_enable(connection->socket, EV_READ);
    map_put_id(&tunnel->connections, id, connection);
}

static void dial(struct tunnel *tunnel, uint32_t id)
{
    int fd = tunnel->handlers.dial(tunnel->handlers.context);
    if (fd < 0)
        send_frame(tunnel, FRAME_ABORT, id, 0);
    else
        add_connection(tunnel, id, fd);
}

static void pass_to_connection(struct connection *connection, struct frame frame, struct evbuffer *input)
{
    if (frame.kind == FRAME_DATA) {
        evbuffer_remove_buffer(input, bufferevent_get_output(connection->socket), frame.size);
        connection->received_bytes += frame.size;
    } else if (frame.kind == FRAME_DELIVERED) {
        connection->sent_bytes -= frame.size;
        if (connection->sent_bytes < WINDOW_BYTES && !connection->sent_end)
            bufferevent_enable(connection->socket, EV_READ);
    } else if (frame.kind == FRAME_END) {
        connection->received_end = true;
        finish_if_due(connection);
    } else {
        drop(connection);
    }
}

/* A frame may name a connection that this end has just dropped. Such a frame is discarded. */
static void take_frame(struct tunnel *tunnel, struct frame frame, struct evbuffer *input)
{
    struct connection *connection = map_get_id(&tunnel->connections, frame.connection);
    if (connection)
        pass_to_connection(connection, frame, input);
    else if (frame.kind == FRAME_DATA)
        evbuffer_drain(input, frame.size);
    else if (frame.kind == FRAME_OPEN && tunnel->handlers.dial)
        dial(tunnel, frame.connection);
    else if (frame.kind == FRAME_READY && tunnel->handlers.on_ready)
        tunnel->handlers.on_ready(tunnel->handlers.context);
}

static void on_input(struct bufferevent *stream, void *context)
{
    struct tunnel *tunnel = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    for (struct frame frame; evbuffer_copyout(input, &frame, sizeof frame) == sizeof frame;) {
        frame = (struct frame){ ntohl(frame.kind), ntohl(frame.connection), ntohl(frame.size) };
        if (frame.kind < FRAME_READY || frame.kind > FRAME_ABORT || frame.size > 2 * WINDOW_BYTES) {
            bufferevent_disable(stream, EV_READ);
            tunnel->handlers.on_end(tunnel->handlers.context, true);
            return;
        }
        if (frame.kind == FRAME_DATA && evbuffer_get_length(input) < sizeof frame + frame.size)
            return;
        evbuffer_drain(input, sizeof frame);
        take_frame(tunnel, frame, input);
    }
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    (void)stream, (void)what;
    struct tunnel *tunnel = context;
    tunnel->handlers.on_end(tunnel->handlers.context, false);
}

struct tunnel *tunnel_open(struct event_base *base, int input_fd, int output_fd,
                           struct tunnel_handlers handlers)
{
    struct tunnel *tunnel = xmalloc(sizeof *tunnel);
    evutil_make_socket_nonblocking(input_fd);
    evutil_make_socket_nonblocking(output_fd);
    *tunnel = (struct tunnel){ base, bufferevent_socket_new(base, input_fd, 0),
                               bufferevent_socket_new(base, output_fd, 0), handlers };
    bufferevent_setcb(tunnel->input, on_input, NULL, on_stream_event, tunnel);
    bufferevent_setcb(tunnel->output, NULL, NULL, on_stream_event, tunnel);
    bufferevent_enable(tunnel->input, EV_READ);
    if (handlers.dial)
        send_frame(tunnel, FRAME_READY, 0, 0);
    return tunnel;
}

void tunnel_add(struct tunnel *tunnel, int fd)
{
    add_connection(tunnel, ++tunnel->last_id, fd);
    send_frame(tunnel, FRAME_OPEN, tunnel->last_id, 0);
}

void tunnel_close(struct tunnel *tunnel)
{
    map_free(&tunnel->connections, free_connection);
    bufferevent_free(tunnel->input);
    bufferevent_free(tunnel->output);
    free(tunnel);
}
