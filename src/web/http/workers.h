/* workers.h: the HTTP process's side of the workers, with the queue of calls that wait for a worker.
 * Nothing here blocks. */
#pragma once

#include "web/worker_protocol.h"

struct workers;
struct pending_call;
struct event_base;

/* The loop calls this once, when the call is over. There is always an answer, though the answer may be an
 * error. */
typedef void pending_call_handler(void *context, const struct answer *answer, struct bytes body);

struct workers *workers_new(struct event_base *base, int monitor_fd);
void workers_free(struct workers *workers); /* No call may still be pending. */
/* Queues a call for one of the token's workers. The token must pass guard_is_token. */
struct pending_call *workers_send(struct workers *workers, const char *token, const struct call *call,
                                  pending_call_handler *handler, void *context);
/* Cancels a call, whose handler is then never called. A call that a worker has begun may still take
 * effect. Accepts NULL. */
void pending_call_cancel(struct pending_call *pending);
