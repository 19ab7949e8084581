/* The API's handlers for events. Each answers with one page of events, as JSON or as part of a stream. */
#include "client/events.h"
#include "client/json_print.h"
#include "web/api/handlers.h"
#include "web/settings.h"

static bool read_page(struct api_call *api, struct event_page *page, struct error *err)
{
    int64_t after = -1, wait_s = 0;
    if (!api_call_number(api, "after", 0, INT64_MAX, &after, err) ||
        !api_call_number(api, "wait", 0, WEB_MAX_WAIT_S, &wait_s, err))
        return false;
    const struct event_page *found = client_list_events(api->client, (struct maybe){ after >= 0, after },
                                                        1000 * (int)wait_s, api->arena, err);
    if (!found && (err->code != ERR_TIMEOUT || after < 0))
        return false;
    if (!found)
        session_hang_up(api->session);
    *page = found ? *found : (struct event_page){ .cursor = (uint64_t)after };
    api->answer.cursor = page->cursor;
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

bool api_list_events(struct api_call *api, struct error *err)
{
    struct event_page page;
    if (!read_page(api, &page, err))
        return false;
    json_t *reply = json_object();
    json_set_count(reply, "cursor", page.cursor);
    json_object_set_new(reply, "events", list_of(&page));
    return api_call_reply(api, reply);
}

bool api_stream_events(struct api_call *api, struct error *err)
{
    struct event_page page;
    if (!read_page(api, &page, err))
        return false;
    json_auto_t *list = list_of(&page);
    size_t index;
    json_t *event;
    json_array_foreach(list, index, event)
    {
        buffer_printf(&api->out, "id: %lld\ndata: ", json_integer_value(json_object_get(event, "cursor")));
        json_append(&api->out, json_incref(event), JSON_LAYOUT_COMPACT);
        buffer_add(&api->out, "\n\n");
    }
    /* An id without data is not an event, but it tells a reader that has had no event yet where to resume. */
    if (!api->out.size)
        buffer_printf(&api->out, "id: %" PRIu64 "\n\n", page.cursor);
    return true;
}
