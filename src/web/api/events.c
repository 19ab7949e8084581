/* A page of events, as JSON or as part of a stream. */
#include "client/events.h"
#include "web/api/handlers.h"
#include "web/settings.h"

static bool read_page(struct exchange *exchange, struct event_page *page, struct error *err)
{
    int64_t after = -1, wait_s = 0;
    if (!exchange_number(exchange, "after", 0, INT64_MAX, &after, err) ||
        !exchange_number(exchange, "wait", 0, WEB_LONGEST_WAIT_S, &wait_s, err))
        return false;
    const struct event_page *found = client_list_events(exchange->client, (struct maybe){ after >= 0, after },
                                                        1000 * (int)wait_s, exchange->arena, err);
    if (!found && (err->code != ERR_TIMEOUT || after < 0))
        return false;
    if (!found)
        session_hang_up(exchange->session);
    *page = found ? *found : (struct event_page){ .cursor = (uint64_t)after };
    exchange->answer.cursor = page->cursor;
    return true;
}

static json_t *list_of(const struct event_page *page)
{
    json_t *list = json_array();
    if (page->missed)
        json_array_append_new(list, event_gap_json(page));
    vector_each (event, &page->list.events)
        json_array_append_new(list, event_json(event));
    return list;
}

bool api_list_events(struct exchange *exchange, struct error *err)
{
    struct event_page page;
    if (!read_page(exchange, &page, err))
        return false;
    json_t *reply = json_object();
    json_set_count(reply, "cursor", page.cursor);
    json_object_set_new(reply, "events", list_of(&page));
    return exchange_reply(exchange, reply);
}

bool api_stream_events(struct exchange *exchange, struct error *err)
{
    struct event_page page;
    if (!read_page(exchange, &page, err))
        return false;
    json_auto_t *list = list_of(&page);
    size_t index;
    json_t *event;
    json_array_foreach(list, index, event)
    {
        buffer_printf(&exchange->out,
                      "id: %lld\ndata: ", json_integer_value(json_object_get(event, "cursor")));
        json_write(json_incref(event), &exchange->out);
        buffer_add(&exchange->out, "\n\n");
    }
    /* An id alone is no event, but tells a reader that has had none where to go on from. */
    if (!exchange->out.size)
        buffer_printf(&exchange->out, "id: %" PRIu64 "\n\n", page.cursor);
    return true;
}
