#include "client/events.h"

#include "wire/blocking_link.h"

struct event_page *client_list_events(struct client *client, struct maybe after, int wait_ms,
                                      struct arena *arena, struct error *err)
{
    struct event_query query = { after, wait_ms != 0 && after.set };
    if (!query.wait)
        return client_call(client, MSG_LIST_EVENTS, &query, MSG_EVENT_PAGE, arena, err);
    if (wait_ms == BLOCKING_LINK_NO_TIMEOUT)
        return client_await(client, MSG_LIST_EVENTS, &query, MSG_EVENT_PAGE, arena, err);
    struct message reply;
    bool answered = blocking_link_send(client_blocking_link(client), MSG_LIST_EVENTS, &query, err) &&
                    blocking_link_receive(client_blocking_link(client), wait_ms, arena, &reply, err) &&
                    message_expect(&reply, MSG_EVENT_PAGE, err);
    return answered ? reply.body : NULL;
}

const char *hold_name(enum hold hold)
{
    static const char *const names[] = {
        [HOLD_USER] = "user", [HOLD_ADMIN] = "admin", [HOLD_AFTER_EXIT] = "after_exit"
    };
    return hold < COUNT_OF(names) ? names[hold] : NULL;
}

json_t *event_json(const struct cluster_event *event)
{
    json_t *object = json_object();
    json_set_count(object, "cursor", event->number);
    json_set_text(object, "type", event->node ? "node" : "job");
    json_set_time(object, "time", maybe_of(event->at_ms));
    if (event->node) {
        json_set_text(object, "node", event->node);
        json_set_flag(object, "responding", event->responding);
        json_set_flag(object, "drain", event->drain);
        json_set_flag(object, "down", event->down);
        json_set_flag(object, "gone", event->gone);
        return object;
    }
    AUTO_ARENA struct arena arena = { 0 };
    struct job job = { event->id,
                       .array_id = event->array_id,
                       .task = event->task,
                       .tasks = event->tasks,
                       .het_offset = event->het_offset,
                       .het_size = event->het_size };
    json_set_text(object, "job", job_label(&arena, &job));
    json_set_count(object, "attempt", event->attempt);
    json_set_count(object, "uid", event->uid);
    json_set_text(object, "state", job_state_name(event->state));
    json_set_text(object, "hold", hold_name(event->hold));
    json_set_maybe(object, "status", (struct maybe){ job_state_is_final(event->state), event->status });
    return object;
}

json_t *event_gap_json(const struct event_page *page)
{
    json_t *object = json_object();
    json_set_count(object, "cursor",
                   page->list.events.count ? page->list.events.items[0].number - 1 : page->cursor);
    json_set_text(object, "type", "missed");
    return object;
}
