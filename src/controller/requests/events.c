#include "controller/requests/events.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/requests/privacy.h"
#include "os/clock.h"
#include "wire/maintenance_requests.h"

struct events {
    uint64_t last_number;
    struct map followers; /* The peers that wait for the next event, by id. */
};

struct events_read {
    struct store_read store_read;
    uint64_t after;
    bool missed;
    struct event_list list;
};

static bool read_events(struct store_read *store_read, struct store *store, struct error *err)
{
    struct events_read *events = (struct events_read *)store_read;
    return store_list_events(store, events->after, &store_read->arena, &events->list, err);
}

static bool may_see(const struct peer *peer, const struct cluster_event *event)
{
    if (event->node)
        return peer->caller.is_operator || !core_config(peer->controller->core)->private_events;
    return !privacy_hides(peer, ASPECT_PRESENCE, event->uid, NULL);
}

static bool send_events(struct store_read *store_read, struct peer *peer)
{
    struct events_read *events = (struct events_read *)store_read;
    struct cluster_event *items = events->list.events.items;
    size_t count = events->list.events.count;
    struct event_page page = { events->list,
                               count ? items[count - 1].number : peer->controller->events->last_number };
    page.missed = events->missed |= page.cursor != events->after + count;
    page.list.events.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (may_see(peer, &items[i]))
            items[page.list.events.count++] = items[i];
    }
    /* A caller takes an empty page for the end, so a page of hidden events is skipped. */
    events->after = page.cursor;
    if (!page.list.events.count && page.cursor < peer->controller->events->last_number)
        return true;
    peer_reply(peer, MSG_EVENT_PAGE, &page);
    return false;
}

static void begin_read(struct peer *peer, uint64_t after)
{
    struct events_read *events = store_read_new(struct events_read, peer);
    events->store_read.read = read_events;
    events->store_read.use = send_events;
    events->after = after;
}

void events_handle_list(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct event_query *query = message->body;
    uint64_t last = controller->events->last_number, after = (uint64_t)maybe_or(query->after, (int64_t)last);
    if (after < last)
        begin_read(peer, after);
    else if (after == last && query->after.set && query->wait)
        map_put_id(&controller->events->followers, peer->id, peer);
    else /* A cursor beyond the last event dates from before a backup was restored. */
        peer_reply(peer, MSG_EVENT_PAGE, &(struct event_page){ .cursor = last, .missed = after > last });
}

void events_forget_peer(struct peer *peer)
{
    map_put_id(&peer->controller->events->followers, peer->id, NULL);
}

void events_record(struct controller *controller, struct changes *changes)
{
    int64_t now_ms = clock_wall_ms();
    vector_each (node, &changes->nodes)
        arena_push(&changes->arena, &changes->events.events,
                   (struct cluster_event){ .at_ms = now_ms,
                                           .node = node->name,
                                           .drain = node->drain,
                                           .down = node->down,
                                           .responding = peers_find_agent(controller, node->name) });
    vector_each (name, &changes->nodes_gone)
        arena_push(&changes->arena, &changes->events.events,
                   (struct cluster_event){ .at_ms = now_ms, .node = *name, .gone = true });
    if (!changes->events.events.count)
        return;
    map_each (entry, &controller->events->followers)
        begin_read(entry->value, controller->events->last_number);
    map_free(&controller->events->followers, NULL);
    batch_add_events(open_commit_batch(controller), &changes->events, &controller->events->last_number);
}

uint64_t events_last_number(const struct controller *controller)
{
    return controller->events->last_number;
}

bool events_load(struct controller *controller, struct error *err)
{
    return store_find_last_event(controller->store, &controller->events->last_number, err);
}

void events_open(struct controller *controller)
{
    controller->events = xcalloc(1, sizeof *controller->events);
}

void events_close(struct controller *controller)
{
    map_free(&controller->events->followers, NULL);
    free(controller->events);
}
