#include "web/http/streams.h"

#include "base/number.h"
#include "base/text.h"
#include "web/settings.h"
#include "wire/timer.h"

#include <string.h>

enum {
    /* When there are no events, an empty page is sent this often. The empty page keeps proxies from
     * closing the stream, and makes the worker check the token again. */
    QUIET_S = 10,
    /* The pause between pages lets the events of a busy cluster gather. */
    PAUSE_MS = 20,
    AWAY_PAUSE_MS = 500,
};

struct stream {
    struct list_link link;
    struct streams *streams;
    struct http_connection *connection;
    char *token;
    uint32_t route;
    struct pending_call *pending;
    struct timer *pause;
    struct maybe cursor; /* The cursor is unset until the first page has come. */
    bool away;
};

static void stream_free(void *context)
{
    struct stream *stream = context;
    list_remove(&stream->streams->open, &stream->link);
    pending_call_cancel(stream->pending);
    timer_free(stream->pause);
    free(stream->token);
    free(stream);
}

static void on_sent(void *context)
{
    struct stream *stream = context;
    timer_in_ms(stream->pause, stream->away ? AWAY_PAUSE_MS : PAUSE_MS);
}

static void on_page(void *context, const struct answer *answer, struct bytes body)
{
    static const char away[] = ": the controller is away\n\n";
    struct stream *stream = context;
    struct http_connection *connection = stream->connection;
    bool begun = stream->cursor.set;
    stream->pending = NULL;
    /* Browsers give up on a stream that is refused, so a stream that has begun stays open while the
     * controller restarts. */
    stream->away = answer->status >= STATUS_TOO_MANY;
    if (answer->status == STATUS_OK) {
        if (!begun)
            http_connection_begin_stream(connection, "text/event-stream");
        stream->cursor = maybe_of((int64_t)answer->cursor);
        http_connection_send_piece(connection, body, on_sent);
    } else if (begun && stream->away) {
        http_connection_send_piece(connection, (struct bytes){ away, strlen(away) }, on_sent);
    } else {
        stream_free(stream);
        if (begun)
            http_connection_end_stream(connection);
        else
            http_connection_reply(connection, answer->status, "application/json", body);
    }
}

static void ask_for_more(void *context)
{
    struct stream *stream = context;
    struct short_text query = short_text_printf("after=%" PRId64 "&wait=%d", stream->cursor.value, QUIET_S);
    stream->pending = workers_send(stream->streams->workers, stream->token,
                                   &(struct call){ stream->route, .query = query.text }, on_page, stream);
}

static bool is_below_limits(const struct streams *streams, const char *token)
{
    size_t all = 0, own = 0;
    list_each (link, &streams->open) {
        all++;
        own += text_equal(CONTAINER_OF(link, struct stream, link)->token, token);
    }
    return all < WEB_MAX_STREAMS && own < WEB_MAX_STREAMS_PER_TOKEN;
}

void event_streams_open(struct streams *streams, struct http_connection *connection, const char *token,
                        const struct call *call)
{
    if (!is_below_limits(streams, token)) {
        http_connection_refuse(connection, STATUS_TOO_MANY, "busy",
                               "too many event streams are open; close one, or share it");
        return;
    }
    struct stream *stream = xmalloc(sizeof *stream);
    *stream = (struct stream){ .streams = streams,
                               .connection = connection,
                               .token = xstrdup(token),
                               .route = call->route,
                               .pause = timer_new(streams->base, ask_for_more, stream) };
    list_append(&streams->open, &stream->link);
    http_connection_on_loss(connection, stream_free, stream);
    stream->pending = workers_send(streams->workers, token, call, on_page, stream);
}
