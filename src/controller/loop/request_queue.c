#include "controller/loop/request_queue.h"

#include "base/list.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/loop/stall.h"
#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"
#include "wire/request_traits.h"

enum {
    SLICE_US = 1000,
    /* Every reply in a commit waits for that commit's reads of the store, and a page of history is the
     * longest kind of read. */
    MAX_STORE_READS_BEFORE_BULK = 2,
    /* Listings rest for this many times as long as they have just run. A quick request takes several passes,
     * so while the loop has other work, listings get only a fifth of its time. */
    REST_PER_BULK = 4,
    IDLE_PASS_US = 100,
};

struct request_queue {
    struct map users; /* Each user has one struct user_requests for quick requests, and one for bulk ones. */
    struct list quick, bulk; /* The users who have requests waiting. The first is served next. */
    uint64_t pass, waiting;
    int64_t served_us;   /* When the queues were last served. */
    int64_t bulk_due_us; /* When listings have rested for long enough. */
};

struct user_requests {
    /* The user is in the queue's `quick` or `bulk` list while any of these requests wait. */
    struct list_link link;
    struct list requests;
    uint64_t pass;
    int64_t spent_us; /* The time that the user's requests have taken in pass number `pass`. */
};

struct waiting_request {
    struct list_link link;
    struct arena arena;
    uint64_t peer;
    struct message message;
    request_handler *handler;
};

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

/* Returns the time that the request took. */
static int64_t handle(struct peer *peer, const struct message *message, request_handler *handler)
{
    struct controller *controller = peer->controller;
    uint32_t uid = peer->caller.uid;
    int64_t start_us = clock_steady_us();
    struct error err;
    if (request_traits_of(message->kind)->needs_writable_store && !store_health_check(controller, &err))
        peer_refuse(peer, &err);
    else
        handler(peer, message);
    int64_t busy_us = clock_steady_us() - start_us;
    stats_count_request(controller->stats, uid, busy_us);
    return busy_us;
}

void request_queue_take(struct peer *peer, const struct message *message, request_handler *handler)
{
    struct request_queue *queue = peer->controller->request_queue;
    request_test *is_bulk = request_traits_of(message->kind)->is_bulk;
    bool bulk = is_bulk && is_bulk(message->body);
    struct user_requests *user = user_requests_of(queue, peer->caller.uid, bulk);
    /* Nothing is queued during a stall. A queued listing waits until the open commit has few reads, and in a
     * stall those reads are never made. */
    if (stall_is_on(peer->controller) || (!bulk && !user->requests.first && user->spent_us < SLICE_US)) {
        user->spent_us += handle(peer, message, handler);
        return;
    }
    struct waiting_request *request = xcalloc(1, sizeof *request);
    request->peer = peer->id;
    request->handler = handler;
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
    controller->request_queue->waiting--;
    struct peer *peer = peers_find(controller, request->peer);
    if (peer)
        handle(peer, &request->message, request->handler);
    arena_free(&request->arena);
    free(request);
}

static bool bulk_may_go(const struct controller *controller)
{
    return controller->request_queue->bulk.first &&
           open_commit_read_count(controller) < MAX_STORE_READS_BEFORE_BULK;
}

static void serve_bulk(struct controller *controller)
{
    struct request_queue *queue = controller->request_queue;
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
    struct request_queue *queue = controller->request_queue;
    queue->pass++;
    if (!queue->waiting)
        return;
    for (int64_t end_us = clock_steady_us() + SLICE_US; queue->quick.first && clock_steady_us() < end_us;)
        serve_next(controller, &queue->quick);
    serve_bulk(controller);
}

bool request_queue_has_work(const struct controller *controller)
{
    return controller->request_queue->quick.first || bulk_may_go(controller);
}

uint64_t request_queue_length(const struct controller *controller)
{
    return controller->request_queue->waiting;
}

void request_queue_open(struct controller *controller)
{
    controller->request_queue = xcalloc(1, sizeof *controller->request_queue);
}

void request_queue_close(struct controller *controller)
{
    struct request_queue *queue = controller->request_queue;
    while (queue->waiting)
        serve_next(controller, queue->quick.first ? &queue->quick : &queue->bulk);
    map_free(&queue->users, free);
    free(queue);
}
