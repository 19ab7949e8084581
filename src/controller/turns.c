/* Users take turns, so that one's flood of requests, or everyone's long listings, hold up nobody else.
 *
 * In one pass of the loop, a user's requests are handled as they come until they have had a slice of time.
 * The rest, and every page of a long listing, wait in lanes. Each pass serves the lanes in turn for another
 * slice. A command has one request at a time, so what waits is bounded by the connections. */
#include "controller/controller.h"

#include "controller/stall.h"
#include "os/clock.h"

enum {
    SLICE_US = 1000,
    /* Everything in a commit waits for its lookups, and a page of history is the longest of those. */
    MOST_LOOKUPS_BEFORE_BULK = 2,
    /* A request takes several passes, so while the loop has other work, listings get a fifth of its time. */
    REST_PER_BULK = 4,
    IDLE_PASS_US = 100,
};

struct lane {
    struct list_link link; /* In the rotation, while it has requests. */
    struct list requests;
    uint64_t pass;
    int64_t spent_us; /* In that pass. */
};

struct waiting_request {
    struct list_link link;
    struct arena arena;
    uint64_t peer;
    struct message message;
};

static bool is_bulk(const struct message *message)
{
    const struct job_query *query = message->body;
    return message->kind == MSG_LIST_CLUSTER ||
           (message->kind == MSG_LIST_JOBS &&
            (!query->filter.jobs.count || query->cursor.major || query->cursor.minor));
}

static struct lane *lane_of(struct turns *turns, uint32_t uid, bool bulk)
{
    uint64_t key = (uint64_t)uid << 1 | bulk;
    struct lane *lane = map_get_id(&turns->lanes, key);
    if (!lane)
        map_put_id(&turns->lanes, key, lane = xcalloc(1, sizeof *lane));
    if (lane->pass != turns->pass)
        lane->spent_us = 0;
    lane->pass = turns->pass;
    return lane;
}

static int64_t handle(struct peer *peer, const struct message *message)
{
    struct vital_signs *signs = &peer->controller->signs;
    uint32_t uid = peer->caller.uid;
    int64_t start_us = clock_steady_us();
    routes_find(message->kind)->handle(peer, message);
    int64_t busy_us = clock_steady_us() - start_us;
    vitals_count_request(signs, uid, busy_us);
    return busy_us;
}

void turns_take(struct peer *peer, const struct message *message)
{
    struct turns *turns = &peer->controller->turns;
    bool bulk = is_bulk(message);
    struct lane *lane = lane_of(turns, peer->caller.uid, bulk);
    /* Listings wait for the store to have room, which it never has in a stall. */
    if (stall_is_on(peer->controller) || (!bulk && !lane->requests.first && lane->spent_us < SLICE_US)) {
        lane->spent_us += handle(peer, message);
        return;
    }
    struct waiting_request *request = xcalloc(1, sizeof *request);
    request->peer = peer->id;
    request->message = message_copy(&request->arena, message);
    if (!lane->requests.first)
        list_append(bulk ? &turns->bulk : &turns->quick, &lane->link);
    list_append(&lane->requests, &request->link);
    turns->waiting++;
}

static void serve_next(struct controller *controller, struct list *rotation)
{
    struct lane *lane = CONTAINER_OF(rotation->first, struct lane, link);
    struct waiting_request *request = CONTAINER_OF(lane->requests.first, struct waiting_request, link);
    list_remove(&lane->requests, &request->link);
    list_remove(rotation, &lane->link);
    if (lane->requests.first)
        list_append(rotation, &lane->link);
    controller->turns.waiting--;
    struct peer *peer = peers_find(controller, request->peer);
    if (peer)
        handle(peer, &request->message);
    arena_free(&request->arena);
    free(request);
}

static bool bulk_may_go(const struct controller *controller)
{
    return controller->turns.bulk.first && commits_lookup_count(controller) < MOST_LOOKUPS_BEFORE_BULK;
}

static void serve_bulk(struct controller *controller)
{
    struct turns *turns = &controller->turns;
    int64_t start_us = clock_steady_us(), now_us = start_us;
    bool was_idle = start_us - turns->served_us < IDLE_PASS_US;
    if (bulk_may_go(controller) && (was_idle || start_us >= turns->bulk_due_us)) {
        for (; bulk_may_go(controller) && now_us < start_us + SLICE_US; now_us = clock_steady_us())
            serve_next(controller, &turns->bulk);
        turns->bulk_due_us = now_us + REST_PER_BULK * (now_us - start_us);
    }
    turns->served_us = now_us;
}

void turns_serve(struct controller *controller)
{
    struct turns *turns = &controller->turns;
    turns->pass++;
    if (!turns->waiting)
        return;
    for (int64_t end_us = clock_steady_us() + SLICE_US; turns->quick.first && clock_steady_us() < end_us;)
        serve_next(controller, &turns->quick);
    serve_bulk(controller);
}

bool turns_are_due(const struct controller *controller)
{
    return controller->turns.quick.first || bulk_may_go(controller);
}

void turns_close(struct controller *controller)
{
    struct turns *turns = &controller->turns;
    while (turns->waiting)
        serve_next(controller, turns->quick.first ? &turns->quick : &turns->bulk);
    map_free(&turns->lanes, free);
}
