/* workers.h: the HTTP process's workers, and the calls that wait for one. It never blocks. */
#pragma once

#include "web/worker_protocol.h"

struct workers;
struct pending_call;
struct event_base;

/* Called once, from the loop, when the pending call is over. There is always an answer, if only an error. */
typedef void pending_call_handler(void *context, const struct answer *answer, struct bytes body);

struct workers *workers_new(struct event_base *base, int monitor_fd);
void workers_free(struct workers *workers); /* Every pending call must be over. */
/* The token must have a token's form. */
struct pending_call *workers_send(struct workers *workers, const char *token, const struct call *call,
                                  pending_call_handler *handler, void *context);
/* The handler is not called. A call that a worker has begun may still take effect. Accepts NULL. */
void pending_call_cancel(struct pending_call *pending);
