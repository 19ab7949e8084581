/* Users take turns, so that one's flood of requests, or everyone's long listings, hold up nobody else.
 *
 * In one pass of the loop, a user's requests are handled as they come until they have had a slice of time.
 * The rest, and every page of a long listing, wait in user's queues. Each pass serves the user's queues in
 * turn for another slice. A command has one request at a time, so what waits is bounded by the connections.
 */
#include "controller/controller.h"

#include "controller/loop/stall.h"
#include "os/clock.h"

enum {
    SLICE_US = 1000,
    /* Everything in a commit waits for its store reads, and a page of history is the longest of those. */
    MAX_STORE_READS_BEFORE_BULK = 2,
    /* A request takes several passes, so while the loop has other work, listings get a fifth of its time. */
    REST_PER_BULK = 4,
    IDLE_PASS_US = 100,
};

struct user_requests {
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

static struct user_requests *user_requests_of(struct request_queue *queue, uint32_t uid, bool bulk)
{
    uint64_t key = (uint64_t)uid << 1 | bulk;
    struct user_requests *user = map_get_id(&queue->users, key);
    if (!user)
        map_put_id(&queue->users, key, user = xcalloc(1, sizeof *user));
    if (user->pass != queue->pass)
        user->spent_us = 0;
    user->pass = queue->pass;
    return user;
}

static int64_t handle(struct peer *peer, const struct message *message)
{
    struct live_stats *stats = &peer->controller->stats;
    uint32_t uid = peer->caller.uid;
    int64_t start_us = clock_steady_us();
    routes_find(message->kind)->handle(peer, message);
    int64_t busy_us = clock_steady_us() - start_us;
    stats_count_request(stats, uid, busy_us);
    return busy_us;
}

void request_queue_take(struct peer *peer, const struct message *message)
{
    struct request_queue *queue = &peer->controller->request_queue;
    bool bulk = is_bulk(message);
    struct user_requests *user = user_requests_of(queue, peer->caller.uid, bulk);
    /* Listings wait for the store to have room, which it never has in a stall. */
    if (stall_is_on(peer->controller) || (!bulk && !user->requests.first && user->spent_us < SLICE_US)) {
        user->spent_us += handle(peer, message);
        return;
    }
    struct waiting_request *request = xcalloc(1, sizeof *request);
    request->peer = peer->id;
    request->message = message_copy(&request->arena, message);
    if (!user->requests.first)
        list_append(bulk ? &queue->bulk : &queue->quick, &user->link);
    list_append(&user->requests, &request->link);
    queue->waiting++;
}

static void serve_next(struct controller *controller, struct list *rotation)
{
    struct user_requests *user = CONTAINER_OF(rotation->first, struct user_requests, link);
    struct waiting_request *request = CONTAINER_OF(user->requests.first, struct waiting_request, link);
    list_remove(&user->requests, &request->link);
    list_remove(rotation, &user->link);
    if (user->requests.first)
        list_append(rotation, &user->link);
    controller->request_queue.waiting--;
    struct peer *peer = peers_find(controller, request->peer);
    if (peer)
        handle(peer, &request->message);
    arena_free(&request->arena);
    free(request);
}

static bool bulk_may_go(const struct controller *controller)
{
    return controller->request_queue.bulk.first &&
           commits_store_read_count(controller) < MAX_STORE_READS_BEFORE_BULK;
}

static void serve_bulk(struct controller *controller)
{
    struct request_queue *queue = &controller->request_queue;
    int64_t start_us = clock_steady_us(), now_us = start_us;
    bool was_idle = start_us - queue->served_us < IDLE_PASS_US;
    if (bulk_may_go(controller) && (was_idle || start_us >= queue->bulk_due_us)) {
        for (; bulk_may_go(controller) && now_us < start_us + SLICE_US; now_us = clock_steady_us())
            serve_next(controller, &queue->bulk);
        queue->bulk_due_us = now_us + REST_PER_BULK * (now_us - start_us);
    }
    queue->served_us = now_us;
}

void request_queue_serve(struct controller *controller)
{
    struct request_queue *queue = &controller->request_queue;
    queue->pass++;
    if (!queue->waiting)
        return;
    for (int64_t end_us = clock_steady_us() + SLICE_US; queue->quick.first && clock_steady_us() < end_us;)
        serve_next(controller, &queue->quick);
    serve_bulk(controller);
}

bool request_queue_are_due(const struct controller *controller)
{
    return controller->request_queue.quick.first || bulk_may_go(controller);
}

void request_queue_close(struct controller *controller)
{
    struct request_queue *queue = &controller->request_queue;
    while (queue->waiting)
        serve_next(controller, queue->quick.first ? &queue->quick : &queue->bulk);
    map_free(&queue->users, free);
}
