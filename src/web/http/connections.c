#include "web/http/connections.h"

#include "base/list.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "web/settings.h"
#include "wire/tcp_socket.h"
#include "wire/timer.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/ssl.h>
#include <poll.h>

struct http_connections {
    struct event_base *base;
    SSL_CTX *tls;
    http_connection_handler *handler;
    void *context;
    struct map by_stream;
    struct list idle; /* The connections that have no request yet, the longest waiting first. */
};

struct http_connection {
    struct list_link link;
    struct http_connections *http_connections;
    struct bufferevent *stream;
    struct timer *deadline, *action;
    struct event *hangup;                      /* NULL until http_connection_detect_hangup is first called. */
    struct evbuffer_cb_entry *output_callback; /* NULL until adopt() has run. */
    bool idle, reworded;
    struct evhttp_request *request; /* This is set until the answer is handed to libevent. */
    void (*on_loss)(void *context), (*on_sent)(void *context);
    void *context;
};

static const char *const fixed_headers[][2] = {
    { "Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                 "connect-src 'self'; base-uri 'none'; form-action 'none'; "
                                 "frame-ancestors 'none'; require-trusted-types-for 'script'" },
    { "X-Content-Type-Options", "nosniff" },
    { "Referrer-Policy", "no-referrer" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "Cross-Origin-Opener-Policy", "same-origin" },
    { "Cache-Control", "no-store" },
};

static void set_idle(struct http_connection *connection, bool idle)
{
    if (connection->idle)
        list_remove(&connection->http_connections->idle, &connection->link);
    if (idle)
        list_append(&connection->http_connections->idle, &connection->link);
    connection->idle = idle;
}

static void set_deadline(struct http_connection *connection, int seconds)
{
    timer_in_ms(connection->deadline, seconds * INT64_C(1000));
}

/* Shuts the socket down. libevent then sees the connection end, and cleans up as after any other end. */
static void shut_down(void *context)
{
    struct http_connection *connection = context;
    set_idle(connection, false);
    shutdown(bufferevent_getfd(connection->stream), SHUT_RDWR);
}

static void http_connection_free(struct http_connection *connection)
{
    set_idle(connection, false);
    map_put_id(&connection->http_connections->by_stream, (uintptr_t)connection->stream, NULL);
    if (connection->output_callback)
        evbuffer_remove_cb_entry(bufferevent_get_output(connection->stream), connection->output_callback);
    timer_free(connection->deadline);
    timer_free(connection->action);
    if (connection->hangup)
        event_free(connection->hangup);
    bufferevent_decref(connection->stream);
    free(connection);
}

static void on_closed(struct evhttp_connection *http, void *context)
{
    (void)http;
    struct http_connection *connection = context;
    if (connection->request && connection->on_loss)
        connection->on_loss(connection->context);
    if (connection->request && !evhttp_request_get_connection(connection->request))
        evhttp_request_free(connection->request);
    http_connection_free(connection);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *context)
{
    (void)output;
    struct http_connection *connection = context;
    if (change->n_added && connection->idle && !connection->reworded)
        timer_now(connection->action);
}

/* libevent answers a malformed or oversized request by itself, in HTML, and before version 2.2 this cannot
 * be changed. This function replaces that answer with JSON before the answer is sent. */
static void reword_refusal(struct http_connection *connection)
{
    struct evbuffer *output = bufferevent_get_output(connection->stream);
    char line[sizeof "HTTP/1.1 413"] = { 0 };
    uint32_t status;
    evbuffer_unfreeze(output, 1);
    evbuffer_copyout(output, line, sizeof line - 1);
    if (text_after(line, "HTTP/") && number_parse_u32(line + sizeof "HTTP/1.1", &status) &&
        status >= STATUS_BAD_REQUEST) {
        AUTO_BUFFER struct buffer body = { 0 };
        if (status == STATUS_TOO_LARGE)
            failure_write("too_large", "a request's body has at most 1 MiB; keep a job's data in files",
                          &body);
        else
            failure_write("invalid", "this is not HTTP/1.1 with at most 16 KiB of headers", &body);
        connection->reworded = true;
        evbuffer_drain(output, evbuffer_get_length(output));
        evbuffer_add_printf(output,
                            "HTTP/1.1 %u Refused\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
                            "Connection: close\r\n\r\n%s",
                            status, body.size, body.data);
    }
    if (!connection->http_connections->tls)
        evbuffer_freeze(output, 1);
}

/* libevent reports a new connection only by asking for a stream. By the next turn of the loop, libevent
 * has either made its connection the argument of the stream's callbacks, or dropped both the connection
 * and the stream. */
static void adopt(struct http_connection *connection)
{
    struct http_connections *http_connections = connection->http_connections;
    void *http = NULL;
    bufferevent_getcb(connection->stream, NULL, NULL, NULL, &http);
    if (!http) {
        http_connection_free(connection);
        return;
    }
    evhttp_connection_set_closecb(http, on_closed, connection);
    connection->output_callback =
        evbuffer_add_cb(bufferevent_get_output(connection->stream), on_output, connection);
    bufferevent_setwatermark(connection->stream, EV_READ, 0, WEB_MAX_HEADER_BYTES + WEB_MAX_BODY_BYTES);
    tcp_tune(bufferevent_getfd(connection->stream));
    set_idle(connection, true);
    set_deadline(connection, WEB_REQUEST_TIMEOUT_S);
    /* Clients that hold connections open and send nothing must not shut other clients out. */
    if (http_connections->by_stream.count > WEB_MAX_CONNECTIONS)
        shut_down(CONTAINER_OF(http_connections->idle.first, struct http_connection, link));
}

static void do_action(void *context)
{
    struct http_connection *connection = context;
    if (!connection->output_callback)
        adopt(connection);
    else if (connection->idle)
        reword_refusal(connection);
}

static struct bufferevent *make_stream(struct event_base *base, void *context)
{
    struct http_connections *http_connections = context;
    struct http_connection *connection = xcalloc(1, sizeof *connection);
    connection->http_connections = http_connections;
    connection->stream =
        http_connections->tls
            ? bufferevent_openssl_socket_new(base, -1, SSL_new(http_connections->tls),
                                             BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
            : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!connection->stream)
        abort(); /* Memory has run out. If this function returned NULL, libevent would serve without TLS. */
    bufferevent_incref(connection->stream);
    connection->deadline = timer_new(base, shut_down, connection);
    connection->action = timer_new(base, do_action, connection);
    timer_now(connection->action);
    map_put_id(&http_connections->by_stream, (uintptr_t)connection->stream, connection);
    return connection->stream;
}

static void on_answered(struct evhttp_request *request, void *context)
{
    (void)request;
    set_idle(context, true);
    set_deadline(context, WEB_REQUEST_TIMEOUT_S);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct http_connections *http_connections = context;
    struct bufferevent *stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    struct http_connection *connection = map_get_id(&http_connections->by_stream, (uintptr_t)stream);
    set_idle(connection, false);
    timer_cancel(connection->deadline);
    connection->request = request;
    connection->on_loss = NULL;
    evhttp_request_set_on_complete_cb(request, on_answered, connection);
    http_connections->handler(http_connections->context, connection, request);
}

struct http_connections *http_connections_new(struct event_base *base, struct evhttp *http, SSL_CTX *tls,
                                              http_connection_handler *handler, void *context)
{
    struct http_connections *http_connections = xmalloc(sizeof *http_connections);
    *http_connections = (struct http_connections){ base, tls, handler, context };
    evhttp_set_bevcb(http, make_stream, http_connections);
    evhttp_set_gencb(http, on_request, http_connections);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_max_headers_size(http, WEB_MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, WEB_MAX_BODY_BYTES);
    /* With this flag, a client that sends too much can still read why it was refused. */
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    return http_connections;
}

void http_connections_free(struct http_connections *http_connections)
{
    for (const struct map_entry *entry; (entry = map_next(&http_connections->by_stream, NULL));)
        http_connection_free(entry->value);
    map_free(&http_connections->by_stream, NULL);
    free(http_connections);
}

void http_connection_on_loss(struct http_connection *connection, void (*on_loss)(void *context),
                             void *context)
{
    connection->on_loss = on_loss;
    connection->context = context;
}

static void on_hangup(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct http_connection *connection = context;
    connection->on_loss(connection->context);
    http_connection_refuse(connection, STATUS_BAD_REQUEST, "invalid",
                           "keep the connection open until the answer has come");
}

/* libevent does not read from a connection whose request is being answered, so a separate event detects
 * the hang-up. */
void http_connection_detect_hangup(struct http_connection *connection)
{
    int fd = bufferevent_getfd(connection->stream);
    if (!connection->hangup)
        connection->hangup =
            event_new(connection->http_connections->base, fd, EV_CLOSED, on_hangup, connection);
    if (poll(&(struct pollfd){ fd, POLLRDHUP, 0 }, 1, 0) > 0)
        on_hangup(fd, EV_CLOSED, connection);
    else
        event_add(connection->hangup, NULL);
}

static void add_headers(struct evhttp_request *request, enum http_status status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
    if (status == STATUS_UNAUTHORIZED)
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer realm=\"rota\"");
    if (status == STATUS_UNAVAILABLE || status == STATUS_TOO_MANY)
        evhttp_add_header(headers, "Retry-After", "1");
}

static struct evhttp_request *release_request(struct http_connection *connection)
{
    struct evhttp_request *request = connection->request;
    connection->request = NULL;
    if (connection->hangup)
        event_del(connection->hangup);
    set_deadline(connection, WEB_READER_TIMEOUT_S);
    return request;
}

void http_connection_reply(struct http_connection *connection, enum http_status status, const char *type,
                           struct bytes body)
{
    struct evhttp_request *request = release_request(connection);
    add_headers(request, status, type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.size);
    evhttp_send_reply(request, (int)status, NULL, NULL);
}

void http_connection_refuse(struct http_connection *connection, enum http_status status, const char *code,
                            const char *message)
{
    AUTO_BUFFER struct buffer body = { 0 };
    failure_write(code, message, &body);
    http_connection_reply(connection, status, "application/json", buffer_bytes(&body));
}

void http_connection_begin_stream(struct http_connection *connection, const char *type)
{
    add_headers(connection->request, STATUS_OK, type);
    evhttp_add_header(evhttp_request_get_output_headers(connection->request), "X-Accel-Buffering", "no");
    evhttp_send_reply_start(connection->request, STATUS_OK, NULL);
    bufferevent_enable(connection->stream, EV_READ); /* Reading shows when the client goes away. */
}

static void on_piece_sent(struct evhttp_connection *http, void *context)
{
    (void)http;
    struct http_connection *connection = context;
    void (*on_sent)(void *context) = connection->on_sent;
    connection->on_sent = NULL;
    if (on_sent) {
        timer_cancel(connection->deadline);
        on_sent(connection->context);
    }
}

void http_connection_send_piece(struct http_connection *connection, struct bytes piece,
                                void (*on_sent)(void *context))
{
    struct evbuffer *chunk = evbuffer_new();
    evbuffer_add(chunk, piece.data, piece.size);
    connection->on_sent = on_sent;
    set_deadline(connection, WEB_READER_TIMEOUT_S);
    evhttp_send_reply_chunk_with_cb(connection->request, chunk, on_piece_sent, connection);
    evbuffer_free(chunk);
}

void http_connection_end_stream(struct http_connection *connection)
{
    evhttp_send_reply_end(release_request(connection));
}
