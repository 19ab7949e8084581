/* visits.h: the front's connections, with the bounds on their number, size and slowness. */
#pragma once

#include "web/call.h"

#include <openssl/types.h>

struct event_base;
struct evhttp;
struct evhttp_request;
struct visit;
struct visits;

typedef void visit_handler(void *context, struct visit *visit, struct evhttp_request *request);

/* Has the server's requests go to the handler. `tls` may be NULL. Free it after the server. */
struct visits *visits_new(struct event_base *base, struct evhttp *http, SSL_CTX *tls, visit_handler *handler,
                          void *context);
void visits_free(struct visits *visits);

/* Has this called if the connection ends before the answer does. The visit and its request are then gone. */
void visit_on_loss(struct visit *visit, void (*on_loss)(void *context), void *context);
/* Has a sender that hangs up count as lost at once, and not only when the answer is written. Call it after
 * visit_on_loss. */
void visit_watch_sender(struct visit *visit);

/* Each answers the request, with the headers that it has been given and those that every answer has. */
void visit_reply(struct visit *visit, enum http_status status, const char *type, struct bytes body);
void visit_refuse(struct visit *visit, enum http_status status, const char *code, const char *message);

/* An answer in pieces. `on_sent` gets the context of visit_on_loss, when the reader has taken the piece. */
void visit_begin_stream(struct visit *visit, const char *type);
void visit_send_piece(struct visit *visit, struct bytes piece, void (*on_sent)(void *context));
void visit_end_stream(struct visit *visit);
