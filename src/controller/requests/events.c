/* Events are stored with the changes that they tell of, so a cursor holds across a restart or a failover. */
#include "controller/controller.h"

#include "os/clock.h"
#include "wire/maintenance_requests.h"

struct event_store_read {
    struct store_read store_read;
    uint64_t after;
    struct event_list list;
};

static bool read_events(struct store_read *store_read, struct store *store, struct error *err)
{
    struct event_store_read *events = (struct event_store_read *)store_read;
    return store_list_events(store, events->after, &store_read->arena, &events->list, err);
}

static bool send_events(struct store_read *store_read, struct peer *peer)
{
    const struct event_store_read *events = (struct event_store_read *)store_read;
    const struct cluster_event *items = events->list.events.items;
    size_t count = events->list.events.count;
    struct event_page page = { events->list, count ? items[count - 1].number : peer->controller->last_event };
    page.missed = page.cursor != events->after + count;
    peer_reply(peer, MSG_EVENT_PAGE, &page);
    return false;
}

static void look_up(struct peer *peer, uint64_t after)
{
    struct event_store_read *events = store_read_new(struct event_store_read, peer);
    events->store_read.read = read_events;
    events->store_read.use = send_events;
    events->after = after;
}

void events_handle_list(struct peer *peer, const struct message *message)
{
    struct controller *controller = peer->controller;
    const struct event_query *query = message->body;
    uint64_t last = controller->last_event, after = (uint64_t)maybe_or(query->after, (int64_t)last);
    if (after < last)
        look_up(peer, after);
    else if (after == last && query->after.set && query->wait)
        list_append(&controller->followers, &peer->follower_link);
    else /* A cursor from the future is from before a backup was restored. */
        peer_reply(peer, MSG_EVENT_PAGE, &(struct event_page){ .cursor = last, .missed = after > last });
}

void events_forget(struct peer *peer)
{
    struct list *followers = &peer->controller->followers;
    if (peer->follower_link.previous || followers->first == &peer->follower_link)
        list_remove(followers, &peer->follower_link);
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
                                           .responding = map_get_text(&controller->agents, node->name) });
    vector_each (name, &changes->nodes_gone)
        arena_push(&changes->arena, &changes->events.events,
                   (struct cluster_event){ .at_ms = now_ms, .node = *name, .gone = true });
    if (!changes->events.events.count)
        return;
    list_each (link, &controller->followers) {
        list_remove(&controller->followers, link);
        look_up(CONTAINER_OF(link, struct peer, follower_link), controller->last_event);
    }
    batch_add_events(commits_batch(controller), &changes->events, &controller->last_event);
}
