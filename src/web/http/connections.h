/* connections.h: the HTTP process's connections, with the bounds on their number, size and slowness. */
#pragma once

#include "web/worker_protocol.h"

#include <openssl/types.h>

struct event_base;
struct evhttp;
struct evhttp_request;
struct http_connection;
struct http_connections;

typedef void http_connection_handler(void *context, struct http_connection *connection,
                                     struct evhttp_request *request);

/* Has the server's requests go to the handler. `tls` may be NULL. Free it after the server. */
struct http_connections *http_connections_new(struct event_base *base, struct evhttp *http, SSL_CTX *tls,
                                              http_connection_handler *handler, void *context);
void http_connections_free(struct http_connections *http_connections);

/* Has this called if the connection ends before the answer does. The connection and its request are then
 * gone. */
void http_connection_on_loss(struct http_connection *connection, void (*on_loss)(void *context),
                             void *context);
/* Has a sender that hangs up count as lost at once, and not only when the answer is written. Call it after
 * http_connection_on_loss. */
void http_connection_detect_hangup(struct http_connection *connection);

/* Each answers the request, with the headers that it has been given and those that every answer has. */
void http_connection_reply(struct http_connection *connection, enum http_status status, const char *type,
                           struct bytes body);
void http_connection_refuse(struct http_connection *connection, enum http_status status, const char *code,
                            const char *message);

/* An answer in pieces. `on_sent` gets the context of http_connection_on_loss, when the reader has taken the
 * piece. */
void http_connection_begin_stream(struct http_connection *connection, const char *type);
void http_connection_send_piece(struct http_connection *connection, struct bytes piece,
                                void (*on_sent)(void *context));
void http_connection_end_stream(struct http_connection *connection);
