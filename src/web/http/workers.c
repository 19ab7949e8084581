#include "web/http/workers.h"

#include "base/list.h"
#include "os/clock.h"
#include "tls/certificate.h"
#include "web/monitor.h"
#include "web/routes.h"
#include "web/settings.h"
#include "wire/api_tokens.h"
#include "wire/timer.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <string.h>

enum {
    /* Anyone can send wrong tokens, so only this many workers at a time may be checking a token. */
    MAX_UNAUTHENTICATED = 4,
    EXPIRY_INTERVAL_MS = 1000,
    MAX_IDLE_MS = 2 * 60 * 1000,
    /* A worker is replaced after this time. The new worker has its user's current groups, and an index
     * without the old jobs. */
    MAX_LIFE_MS = 15 * 60 * 1000,
};

static const size_t workers_per_token[] = {
    [CALLS_GENERAL] = 4, [CALLS_INDEX] = 1, [CALLS_SUBMIT] = 1, [CALLS_EVENTS] = WEB_MAX_STREAMS_PER_TOKEN + 2
};

/* A call can run only on a worker that has the same key. */
struct worker_key {
    char token[API_TOKEN_LENGTH];
    enum call_class call_class;
};

struct pending_call {
    struct list_link link; /* The call is in the queue while it has no worker. */
    struct workers *workers;
    struct worker_link *worker;
    struct worker_key key;
    struct buffer call;
    pending_call_handler *handler;
    void *context;
    int64_t deadline_ms;
};

/* The HTTP process's connection to one worker. */
struct worker_link {
    struct list_link link;
    struct workers *workers;
    struct bufferevent *stream;
    struct worker_key key;
    struct pending_call *pending; /* NULL while the worker is idle. */
    bool authenticated;           /* The controller has accepted the worker's token. */
    int64_t started_ms, used_ms;
};

struct workers {
    struct event_base *base;
    struct timer *assign_timer, *expiry_timer;
    int monitor_fd;
    /* The queue needs no limit of its own, because each connection has at most one pending call. */
    struct list running, queue;
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot tell that what is freed has been unlinked. */
static void pending_call_free(struct pending_call *pending)
{
    if (pending->worker)
        pending->worker->pending = NULL;
    else
        list_remove(&pending->workers->queue, &pending->link);
    timer_now(pending->workers->assign_timer);
    buffer_free(&pending->call);
    free(pending);
}

static void finish_call(struct pending_call *pending, const struct answer *answer, struct bytes body)
{
    pending_call_handler *handler = pending->handler;
    void *context = pending->context;
    pending_call_free(pending);
    if (handler)
        handler(context, answer, body);
}

static void fail(struct pending_call *pending, enum error_code code, const char *message)
{
    AUTO_BUFFER struct buffer body = { 0 };
    struct error err;
    error_fill(&err, code, "%s", message);
    struct answer answer = { failure_from_error(&err, &body) };
    finish_call(pending, &answer, buffer_bytes(&body));
}

static void stop_worker(struct worker_link *worker)
{
    if (worker->pending)
        fail(worker->pending, ERR_SYSTEM, "the server's worker ended before it answered; try again");
    list_remove(&worker->workers->running, &worker->link);
    bufferevent_free(worker->stream);
    free(worker);
}

static void send_call(struct worker_link *worker)
{
    bufferevent_write(worker->stream, worker->pending->call.data, worker->pending->call.size);
}

static void take_answer(struct worker_link *worker, const struct answer *answer, struct bytes body)
{
    if (!worker->authenticated && answer->status == STATUS_READY) {
        worker->authenticated = true;
        send_call(worker);
        timer_now(worker->workers->assign_timer);
        return;
    }
    worker->used_ms = clock_steady_ms();
    finish_call(worker->pending, answer, body);
    if (!worker->authenticated || answer->status == STATUS_UNAUTHORIZED ||
        worker->used_ms - worker->started_ms > MAX_LIFE_MS)
        stop_worker(worker);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct worker_link *worker = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    struct answer answer;
    if (evbuffer_copyout(input, &answer, sizeof answer) != sizeof answer)
        return;
    if (!worker->pending || answer.size > WEB_MAX_ANSWER_BYTES) {
        stop_worker(worker);
    } else if (evbuffer_get_length(input) >= sizeof answer + answer.size) {
        AUTO_FREE char *body = xmalloc(answer.size + 1);
        evbuffer_drain(input, sizeof answer);
        evbuffer_remove(input, body, answer.size);
        take_answer(worker, &answer, (struct bytes){ body, answer.size });
    }
}

static void on_closed(struct bufferevent *stream, short what, void *worker)
{
    (void)stream, (void)what;
    stop_worker(worker);
}

static struct worker_link *start_worker(struct workers *workers, const struct worker_key *key)
{
    int fd = monitor_request_worker(workers->monitor_fd);
    if (fd < 0)
        return NULL;
    evutil_make_socket_nonblocking(fd);
    struct worker_link *worker = xmalloc(sizeof *worker);
    *worker =
        (struct worker_link){ .workers = workers,
                              .stream = bufferevent_socket_new(workers->base, fd, BEV_OPT_CLOSE_ON_FREE),
                              .key = *key,
                              .started_ms = clock_steady_ms() };
    bufferevent_setcb(worker->stream, on_readable, NULL, on_closed, worker);
    bufferevent_enable(worker->stream, EV_READ);
    bufferevent_write(worker->stream, key->token, sizeof key->token);
    list_append(&workers->running, &worker->link);
    return worker;
}

/* Returns an idle worker that has this key, or starts a new worker if the limits allow. Otherwise returns
 * NULL. */
static struct worker_link *find_worker(struct workers *workers, const struct worker_key *key)
{
    size_t all = 0, alike = 0, unauthenticated = 0;
    struct worker_link *longest_idle = NULL;
    list_each (link, &workers->running) {
        struct worker_link *worker = CONTAINER_OF(link, struct worker_link, link);
        bool suits = worker->key.call_class == key->call_class &&
                     tls_bytes_equal((struct bytes){ worker->key.token, sizeof key->token },
                                     (struct bytes){ key->token, sizeof key->token });
        if (suits && !worker->pending)
            return worker;
        if (!worker->pending && (!longest_idle || worker->used_ms < longest_idle->used_ms))
            longest_idle = worker;
        all++;
        alike += suits;
        unauthenticated += !worker->authenticated;
    }
    if (alike >= workers_per_token[key->call_class] || unauthenticated >= MAX_UNAUTHENTICATED ||
        (all >= WEB_MAX_WORKERS && !longest_idle))
        return NULL;
    if (all >= WEB_MAX_WORKERS)
        stop_worker(longest_idle);
    return start_worker(workers, key);
}

static void assign_calls(void *context)
{
    struct workers *workers = context;
    list_each (link, &workers->queue) {
        struct pending_call *pending = CONTAINER_OF(link, struct pending_call, link);
        struct worker_link *worker = find_worker(workers, &pending->key);
        if (!worker)
            continue;
        list_remove(&workers->queue, link);
        pending->worker = worker;
        worker->pending = pending;
        if (worker->authenticated)
            send_call(worker);
    }
}

static void expire(void *context)
{
    struct workers *workers = context;
    int64_t now_ms = clock_steady_ms();
    list_each (link, &workers->running) {
        struct worker_link *worker = CONTAINER_OF(link, struct worker_link, link);
        if (now_ms < (worker->pending ? worker->pending->deadline_ms : worker->used_ms + MAX_IDLE_MS))
            continue;
        if (worker->pending)
            fail(worker->pending, ERR_TIMEOUT,
                 "the controller gave no answer in time; check it with `rota status`");
        stop_worker(worker);
    }
    while (workers->queue.first &&
           CONTAINER_OF(workers->queue.first, struct pending_call, link)->deadline_ms <= now_ms)
        fail(CONTAINER_OF(workers->queue.first, struct pending_call, link), ERR_BUSY,
             "too many calls are waiting; make fewer at a time");
    assign_calls(workers);
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct workers *workers_new(struct event_base *base, int monitor_fd)
{
    struct workers *workers = xmalloc(sizeof *workers);
    *workers = (struct workers){ base, timer_new(base, assign_calls, workers),
                                 timer_new(base, expire, workers), monitor_fd };
    timer_every_ms(workers->expiry_timer, EXPIRY_INTERVAL_MS);
    return workers;
}

void workers_free(struct workers *workers)
{
    list_each (link, &workers->running)
        stop_worker(CONTAINER_OF(link, struct worker_link, link));
    timer_free(workers->assign_timer);
    timer_free(workers->expiry_timer);
    free(workers);
}

struct pending_call *workers_send(struct workers *workers, const char *token, const struct call *call,
                                  pending_call_handler *handler, void *context)
{
    struct pending_call *pending = xmalloc(sizeof *pending);
    *pending = (struct pending_call){ .workers = workers,
                                      .key.call_class = routes[call->route].call_class,
                                      .handler = handler,
                                      .context = context,
                                      .deadline_ms = clock_steady_ms() + 1000 * (int64_t)WEB_WORK_TIMEOUT_S };
    memcpy(pending->key.token, token, sizeof pending->key.token);
    call_encode(call, &pending->call);
    list_append(&workers->queue, &pending->link);
    timer_now(workers->assign_timer);
    return pending;
}

void pending_call_cancel(struct pending_call *pending)
{
    if (!pending)
        return;
    pending->handler = NULL;
    /* Two kinds of call are stopped by ending their worker. A wait for events may be long, and another
     * stream needs the worker's place. A cancelled submission must make no job. */
    if (!pending->worker)
        pending_call_free(pending);
    else if (pending->key.call_class == CALLS_EVENTS || pending->key.call_class == CALLS_SUBMIT)
        stop_worker(pending->worker);
}
