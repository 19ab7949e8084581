/* streams.h: serves streams of server-sent events.
 *
 * A stream holds only a cursor. The stream asks its token's worker for the next page once the client has
 * taken the previous page, so a slow client costs no memory and misses nothing. */
#pragma once

#include "base/list.h"
#include "web/http/connections.h"
#include "web/http/workers.h"

/* Initialize this as { base, workers }. */
struct streams {
    struct event_base *base;
    struct workers *workers;
    struct list open;
};

/* Starts a stream on the connection. `call` asks for the first page. */
void event_streams_open(struct streams *streams, struct http_connection *connection, const char *token,
                        const struct call *call);
