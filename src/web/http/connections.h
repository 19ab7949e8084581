/* connections.h: manages the connections of the HTTP process, and limits their number, their size and how
 * slow they may be. */
#pragma once

#include "web/worker_protocol.h"

#include <openssl/ssl.h>

struct event_base;
struct evhttp;
struct evhttp_request;
struct http_connection;
struct http_connections;

typedef void http_connection_handler(void *context, struct http_connection *connection,
                                     struct evhttp_request *request);

/* Passes each request of the server `http` to `handler`. `tls` may be NULL. Free the result after freeing
 * the server. */
struct http_connections *http_connections_new(struct event_base *base, struct evhttp *http, SSL_CTX *tls,
                                              http_connection_handler *handler, void *context);
void http_connections_free(struct http_connections *http_connections);

/* Sets the function to call if the connection ends before the answer is complete. The connection and its
 * request are gone after that call. */
void http_connection_on_loss(struct http_connection *connection, void (*on_loss)(void *context),
                             void *context);
/* Makes a client that hangs up count as lost at once, and not only when the answer is written. Call this
 * after http_connection_on_loss. */
void http_connection_detect_hangup(struct http_connection *connection);

/* Each of these two answers the request. The answer has the headers that were added to the request, and
 * the headers that every answer has. */
void http_connection_reply(struct http_connection *connection, enum http_status status, const char *type,
                           struct bytes body);
void http_connection_refuse(struct http_connection *connection, enum http_status status, const char *code,
                            const char *message);

/* These three send an answer in pieces. `on_sent` is called when the client has taken the piece, with the
 * context that was given to http_connection_on_loss. */
void http_connection_begin_stream(struct http_connection *connection, const char *type);
void http_connection_send_piece(struct http_connection *connection, struct bytes piece,
                                void (*on_sent)(void *context));
void http_connection_end_stream(struct http_connection *connection);
