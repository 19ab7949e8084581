#include "web/http/server.h"

#include "os/files.h"
#include "os/users.h"
#include "web/become_user.h"
#include "web/http/assets.h"
#include "web/http/guard.h"
#include "web/http/streams.h"
#include "web/routes.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct http_server {
    const struct web_settings *settings;
    struct workers *workers;
    struct streams streams;
};

/* A request that a worker is to answer. */
struct forwarded_request {
    struct http_connection *connection;
    struct evhttp_request *request;
    enum content content;
    struct pending_call *call;
};

static const char *header(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static void on_answer(void *context, const struct answer *answer, struct bytes body)
{
    static const char *const types[] = { [CONTENT_JSON] = "application/json",
                                         [CONTENT_LOG] = "text/plain; charset=utf-8",
                                         [CONTENT_METRICS] = "text/plain; version=0.0.4; charset=utf-8" };
    AUTO_FREE struct forwarded_request *forwarded = context;
    enum content content = answer->status == STATUS_OK ? forwarded->content : CONTENT_JSON;
    if (content == CONTENT_LOG) {
        add_header(forwarded->request, "Rota-Next-Offset",
                   short_text_printf("%" PRIu64, answer->cursor).text);
        add_header(forwarded->request, "Rota-Log-Size", short_text_printf("%" PRIu64, answer->total).text);
    }
    http_connection_reply(forwarded->connection, answer->status, types[content], body);
}

static void on_loss(void *context)
{
    AUTO_FREE struct forwarded_request *forwarded = context;
    pending_call_cancel(forwarded->call);
}

/* A browser's EventSource can set no header, so a stream's token may be in the address. */
static const char *find_token(struct evhttp_request *request, const struct call *call, struct arena *arena)
{
    const char *token = guard_bearer_token(header(request, "Authorization"));
    string_vector pairs =
        text_split(arena, routes[call->route].content == CONTENT_STREAM ? call->query : NULL, "&");
    vector_each (pair, &pairs)
        token = text_or(token, text_after(*pair, "token="));
    return token;
}

static void open_stream(struct http_server *server, struct http_connection *connection,
                        struct evhttp_request *request, const char *token, struct call call)
{
    const char *last_id = header(request, "Last-Event-ID");
    AUTO_FREE char *encoded = last_id && *last_id ? evhttp_encode_uri(last_id) : NULL;
    AUTO_FREE char *resumed = encoded ? xasprintf("after=%s", encoded) : NULL;
    call.query = text_or(resumed, call.query);
    event_streams_open(&server->streams, connection, token, &call);
}

static void forward(struct http_server *server, struct http_connection *connection,
                    struct evhttp_request *request, struct call call, struct arena *arena)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    call.query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    call.idempotency_key = header(request, "Idempotency-Key");
    call.body = (struct bytes){ (const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body) };
    const char *token = find_token(request, &call, arena);
    enum content content = routes[call.route].content;
    if (!token || !guard_is_token(token)) {
        http_connection_refuse(
            connection, STATUS_UNAUTHORIZED, "unauthorized",
            "this needs `Authorization: Bearer TOKEN`, with a token from `rota api-token`");
    } else if (content == CONTENT_STREAM) {
        open_stream(server, connection, request, token, call);
    } else {
        struct forwarded_request *forwarded = xmalloc(sizeof *forwarded);
        *forwarded =
            (struct forwarded_request){ connection, request, content,
                                        workers_send(server->workers, token, &call, on_answer, forwarded) };
        http_connection_on_loss(connection, on_loss, forwarded);
        if (routes[call.route].call_class == CALLS_SUBMIT)
            http_connection_detect_hangup(connection);
    }
}

static bool has_method(const struct route *route, enum evhttp_cmd_type method)
{
    if (text_equal(route->method, "POST"))
        return method == EVHTTP_REQ_POST;
    return method == EVHTTP_REQ_GET || (method == EVHTTP_REQ_HEAD && route->content != CONTENT_STREAM);
}

static void dispatch(struct http_server *server, struct http_connection *connection,
                     struct evhttp_request *request, const char *path)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector methods = { 0 };
    for (struct call call = { 0 }; call.route < route_count; call.route++) {
        const struct route *route = &routes[call.route];
        if (!route_has_path(route, path, &arena, &call.subject))
            continue;
        if (has_method(route, evhttp_request_get_command(request))) {
            forward(server, connection, request, call, &arena);
            return;
        }
        arena_push(&arena, &methods, route->method);
    }
    /* The dashboard tells a person about a wrong address better than JSON does. */
    struct asset page;
    if (!methods.count && !text_after(path, "/api/") &&
        text_after(text_or(header(request, "Accept"), ""), "text/html") && assets_find("/", &page)) {
        http_connection_reply(connection, STATUS_NOT_FOUND, page.type, page.content);
        return;
    }
    if (!methods.count) {
        http_connection_refuse(connection, STATUS_NOT_FOUND, "not_found",
                               "there is no such path; /api/v1/openapi.json lists them");
        return;
    }
    add_header(request, "Allow", text_join(&arena, &methods, ", "));
    http_connection_refuse(connection, STATUS_WRONG_METHOD, "wrong_method",
                           arena_printf(&arena, "this path takes %s", text_join(&arena, &methods, " or ")));
}

static void on_request(void *context, struct http_connection *connection, struct evhttp_request *request)
{
    struct http_server *server = context;
    const char *host = header(request, "Host"), *origin = header(request, "Origin");
    const char *path = text_or(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)), "");
    bool reads = evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    struct asset asset;
    if (!guard_allows_host(host, &server->settings->hosts))
        http_connection_refuse(connection, STATUS_FORBIDDEN, "wrong_host",
                               "the server does not go by that name; start it with `rota web --host NAME`");
    else if (origin && !guard_allows_origin(origin, host))
        http_connection_refuse(connection, STATUS_FORBIDDEN, "wrong_origin",
                               "pages of other sites may not call this server");
    else if (reads && assets_find(path, &asset))
        http_connection_reply(connection, STATUS_OK, asset.type, asset.content);
    else
        dispatch(server, connection, request, path);
}

static bool drop_privileges(const struct web_settings *settings, struct error *err)
{
    const char *name = text_or(settings->run_as, "nobody");
    uint32_t uid = geteuid();
    if (uid != 0 && settings->run_as)
        return error_set(err, ERR_PERMISSION, "only root may use --run-as; leave it out");
    if (uid == 0 && !user_find(name, &uid))
        return error_set(err, ERR_INVALID, "there is no user \"%.40s\"; name one with --run-as", name);
    return identity_assume(uid, err) || error_wrap(err, "--run-as %.40s", name);
}

static void on_monitor_gone(evutil_socket_t fd, short what, void *base)
{
    (void)fd, (void)what;
    event_base_loopbreak(base);
}

static void serve(const struct web_settings *settings, struct web_address *address, int monitor_fd)
{
    struct event_base *base = event_base_new();
    struct evhttp *http = evhttp_new(base);
    struct workers *workers = workers_new(base, monitor_fd);
    struct http_server server = { settings, workers, { base, workers } };
    struct http_connections *http_connections =
        http_connections_new(base, http, address->tls, on_request, &server);
    vector_each (fd, &address->listeners)
        evhttp_accept_socket(http, *fd);
    address->listeners.count = 0; /* libevent now owns the sockets. */
    event_base_once(base, monitor_fd, EV_READ, on_monitor_gone, base, NULL);
    event_base_dispatch(base);
    evhttp_free(http);
    http_connections_free(http_connections);
    workers_free(workers);
    event_base_free(base);
}

void http_server_run(const struct web_settings *settings, struct web_address *address, int monitor_fd)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    struct error err = { 0 };
    bool ready = drop_privileges(settings, &err);
    if (fd_write_all(monitor_fd, &err, sizeof err) && ready)
        serve(settings, address, monitor_fd);
}
