#include "web/front/visits.h"

#include "base/list.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "web/settings.h"
#include "wire/tcp_socket.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/ssl.h>
#include <poll.h>

struct visits {
    struct event_base *base;
    SSL_CTX *tls;
    visit_handler *handler;
    void *context;
    struct map by_stream;
    struct list listening; /* Those that have no request yet, the longest waiting first. */
};

struct visit {
    struct list_link link;
    struct visits *visits;
    struct bufferevent *stream;
    struct event *deadline, *action;
    struct event *hangup;            /* NULL until a sender is first watched. */
    struct evbuffer_cb_entry *watch; /* NULL until it is adopted. */
    bool listening, reworded;
    struct evhttp_request *request; /* While the answer is still ours to give. */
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

static void set_listening(struct visit *visit, bool listening)
{
    if (visit->listening)
        list_remove(&visit->visits->listening, &visit->link);
    if (listening)
        list_append(&visit->visits->listening, &visit->link);
    visit->listening = listening;
}

static void allow(struct visit *visit, int seconds)
{
    event_add(visit->deadline, &(struct timeval){ .tv_sec = seconds });
}

/* libevent then sees the connection end, and clears up as it would after any other. */
static void cut_off(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct visit *visit = context;
    set_listening(visit, false);
    shutdown(bufferevent_getfd(visit->stream), SHUT_RDWR);
}

static void visit_free(struct visit *visit)
{
    set_listening(visit, false);
    map_put_id(&visit->visits->by_stream, (uintptr_t)visit->stream, NULL);
    if (visit->watch)
        evbuffer_remove_cb_entry(bufferevent_get_output(visit->stream), visit->watch);
    event_free(visit->deadline);
    event_free(visit->action);
    if (visit->hangup)
        event_free(visit->hangup);
    bufferevent_decref(visit->stream);
    free(visit);
}

static void on_closed(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct visit *visit = context;
    if (visit->request && visit->on_loss)
        visit->on_loss(visit->context);
    if (visit->request && !evhttp_request_get_connection(visit->request))
        evhttp_request_free(visit->request);
    visit_free(visit);
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *context)
{
    (void)output;
    struct visit *visit = context;
    if (change->n_added && visit->listening && !visit->reworded)
        event_active(visit->action, 0, 0);
}

/* libevent answers a malformed or oversized request by itself, in HTML, and before 2.2 has no way to be told
 * otherwise. This puts JSON in that answer's place before it leaves. */
static void reword_refusal(struct visit *visit)
{
    struct evbuffer *output = bufferevent_get_output(visit->stream);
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
        visit->reworded = true;
        evbuffer_drain(output, evbuffer_get_length(output));
        evbuffer_add_printf(output,
                            "HTTP/1.1 %u Refused\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n"
                            "Connection: close\r\n\r\n%s",
                            status, body.size, body.data);
    }
    if (!visit->visits->tls)
        evbuffer_freeze(output, 1);
}

/* libevent tells of a new connection only by asking for a stream. By the next turn of the loop it has made
 * the connection the argument of that stream's callbacks, or else has dropped both. */
static void adopt(struct visit *visit)
{
    struct visits *visits = visit->visits;
    void *connection = NULL;
    bufferevent_getcb(visit->stream, NULL, NULL, NULL, &connection);
    if (!connection) {
        visit_free(visit);
        return;
    }
    evhttp_connection_set_closecb(connection, on_closed, visit);
    visit->watch = evbuffer_add_cb(bufferevent_get_output(visit->stream), on_output, visit);
    bufferevent_setwatermark(visit->stream, EV_READ, 0, WEB_MOST_HEADER_BYTES + WEB_MOST_BODY_BYTES);
    tcp_tune(bufferevent_getfd(visit->stream));
    set_listening(visit, true);
    allow(visit, WEB_REQUEST_PATIENCE_S);
    /* Those who hold connections and say nothing must not shut others out. */
    if (visits->by_stream.count > WEB_MOST_CONNECTIONS)
        cut_off(-1, 0, CONTAINER_OF(visits->listening.first, struct visit, link));
}

static void do_action(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct visit *visit = context;
    if (!visit->watch)
        adopt(visit);
    else if (visit->listening)
        reword_refusal(visit);
}

static struct bufferevent *make_stream(struct event_base *base, void *context)
{
    struct visits *visits = context;
    struct visit *visit = xcalloc(1, sizeof *visit);
    visit->visits = visits;
    visit->stream = visits->tls
                        ? bufferevent_openssl_socket_new(base, -1, SSL_new(visits->tls),
                                                         BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                        : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!visit->stream)
        abort(); /* For want of memory. Given NULL, libevent would serve without TLS. */
    bufferevent_incref(visit->stream);
    visit->deadline = evtimer_new(base, cut_off, visit);
    visit->action = event_new(base, -1, 0, do_action, visit);
    event_active(visit->action, 0, 0);
    map_put_id(&visits->by_stream, (uintptr_t)visit->stream, visit);
    return visit->stream;
}

static void on_answered(struct evhttp_request *request, void *context)
{
    (void)request;
    set_listening(context, true);
    allow(context, WEB_REQUEST_PATIENCE_S);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct visits *visits = context;
    struct bufferevent *stream = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    struct visit *visit = map_get_id(&visits->by_stream, (uintptr_t)stream);
    set_listening(visit, false);
    event_del(visit->deadline);
    visit->request = request;
    visit->on_loss = NULL;
    evhttp_request_set_on_complete_cb(request, on_answered, visit);
    visits->handler(visits->context, visit, request);
}

struct visits *visits_new(struct event_base *base, struct evhttp *http, SSL_CTX *tls, visit_handler *handler,
                          void *context)
{
    struct visits *visits = xmalloc(sizeof *visits);
    *visits = (struct visits){ base, tls, handler, context };
    evhttp_set_bevcb(http, make_stream, visits);
    evhttp_set_gencb(http, on_request, visits);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_max_headers_size(http, WEB_MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, WEB_MOST_BODY_BYTES);
    /* The sender of too much then gets to read why it was refused. */
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    return visits;
}

void visits_free(struct visits *visits)
{
    for (const struct map_entry *entry; (entry = map_next(&visits->by_stream, NULL));)
        visit_free(entry->value);
    map_free(&visits->by_stream, NULL);
    free(visits);
}

void visit_on_loss(struct visit *visit, void (*on_loss)(void *context), void *context)
{
    visit->on_loss = on_loss;
    visit->context = context;
}

static void on_hangup(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct visit *visit = context;
    visit->on_loss(visit->context);
    visit_refuse(visit, STATUS_BAD_REQUEST, "invalid", "keep the connection open until the answer has come");
}

/* libevent does not read from a connection whose request is being answered. */
void visit_watch_sender(struct visit *visit)
{
    int fd = bufferevent_getfd(visit->stream);
    if (!visit->hangup)
        visit->hangup = event_new(visit->visits->base, fd, EV_CLOSED, on_hangup, visit);
    if (poll(&(struct pollfd){ fd, POLLRDHUP, 0 }, 1, 0) > 0)
        on_hangup(fd, EV_CLOSED, visit);
    else
        event_add(visit->hangup, NULL);
}

static void add_headers(struct evhttp_request *request, enum http_status status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
    if (status == STATUS_UNAUTHORIZED)
        evhttp_add_header(headers, "WWW-Authenticate", "Bearer realm=\"rota\"");
    if (status == STATUS_AWAY || status == STATUS_TOO_MANY)
        evhttp_add_header(headers, "Retry-After", "1");
}

static struct evhttp_request *hand_over(struct visit *visit)
{
    struct evhttp_request *request = visit->request;
    visit->request = NULL;
    if (visit->hangup)
        event_del(visit->hangup);
    allow(visit, WEB_READER_PATIENCE_S);
    return request;
}

void visit_reply(struct visit *visit, enum http_status status, const char *type, struct bytes body)
{
    struct evhttp_request *request = hand_over(visit);
    add_headers(request, status, type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.size);
    evhttp_send_reply(request, (int)status, NULL, NULL);
}

void visit_refuse(struct visit *visit, enum http_status status, const char *code, const char *message)
{
    AUTO_BUFFER struct buffer body = { 0 };
    failure_write(code, message, &body);
    visit_reply(visit, status, "application/json", buffer_bytes(&body));
}

void visit_begin_stream(struct visit *visit, const char *type)
{
    add_headers(visit->request, STATUS_OK, type);
    evhttp_add_header(evhttp_request_get_output_headers(visit->request), "X-Accel-Buffering", "no");
    evhttp_send_reply_start(visit->request, STATUS_OK, NULL);
    bufferevent_enable(visit->stream, EV_READ); /* To notice when the reader goes. */
}

static void on_piece_sent(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct visit *visit = context;
    void (*on_sent)(void *context) = visit->on_sent;
    visit->on_sent = NULL;
    if (on_sent) {
        event_del(visit->deadline);
        on_sent(visit->context);
    }
}

void visit_send_piece(struct visit *visit, struct bytes piece, void (*on_sent)(void *context))
{
    struct evbuffer *chunk = evbuffer_new();
    evbuffer_add(chunk, piece.data, piece.size);
    visit->on_sent = on_sent;
    allow(visit, WEB_READER_PATIENCE_S);
    evhttp_send_reply_chunk_with_cb(visit->request, chunk, on_piece_sent, visit);
    evbuffer_free(chunk);
}

void visit_end_stream(struct visit *visit)
{
    evhttp_send_reply_end(hand_over(visit));
}
