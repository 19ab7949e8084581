/* streams.h: server-sent events.
 *
 * A stream is a cursor. It asks its token's worker for the next page when the reader has taken the last, so
 * a slow reader costs no memory and misses nothing. */
#pragma once

#include "base/list.h"
#include "web/http/connections.h"
#include "web/http/workers.h"

/* Start one as { base, set of workers }. */
struct streams {
    struct event_base *base;
    struct workers *workers;
    struct list open;
};

/* `call` asks for the first page. */
void event_streams_open(struct streams *streams, struct http_connection *connection, const char *token,
                        const struct call *call);
