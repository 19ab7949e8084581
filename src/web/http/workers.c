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
    /* Anyone can send wrong tokens, so few workers at a time are spent on finding that out. */
    MAX_UNPROVEN = 4,
    SWEEP_INTERVAL_MS = 1000,
    MAX_IDLE_MS = 2 * 60 * 1000,
    /* After this a worker is replaced, which renews its user's groups and drops old jobs from its index. */
    MAX_LIFE_MS = 15 * 60 * 1000,
};

static const size_t workers_per_token[] = {
    [LANE_GENERAL] = 4, [LANE_INDEX] = 1, [LANE_SUBMIT] = 1, [LANE_EVENTS] = WEB_MAX_STREAMS_PER_TOKEN + 2
};

/* Which workers can run a pending call. */
struct post {
    char token[API_TOKEN_LENGTH];
    enum lane lane;
};

struct pending_call {
    struct list_link link; /* In the queue, while it has no worker. */
    struct workers *workers;
    struct hand *hand;
    struct post post;
    struct buffer call;
    pending_call_handler *handler;
    void *context;
    int64_t deadline_ms;
};

/* The HTTP process's end of a worker. */
struct hand {
    struct list_link link;
    struct workers *workers;
    struct bufferevent *stream;
    struct post post;
    struct pending_call *pending; /* NULL: it is idle. */
    bool proven;                  /* Its token was good. */
    int64_t born_ms, used_ms;
};

struct workers {
    struct event_base *base;
    struct timer *dealer, *sweeper;
    int monitor_fd;
    struct list hands, queue; /* The queue is bounded by the connections, which have a pending call each. */
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot tell that what is freed has been unlinked. */
static void pending_call_free(struct pending_call *pending)
{
    if (pending->hand)
        pending->hand->pending = NULL;
    else
        list_remove(&pending->workers->queue, &pending->link);
    timer_now(pending->workers->dealer);
    buffer_free(&pending->call);
    free(pending);
}

static void conclude(struct pending_call *pending, const struct answer *answer, struct bytes body)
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
    conclude(pending, &answer, buffer_bytes(&body));
}

static void dismiss(struct hand *hand)
{
    if (hand->pending)
        fail(hand->pending, ERR_SYSTEM, "the server's worker ended before it answered; try again");
    list_remove(&hand->workers->hands, &hand->link);
    bufferevent_free(hand->stream);
    free(hand);
}

static void send_call(struct hand *hand)
{
    bufferevent_write(hand->stream, hand->pending->call.data, hand->pending->call.size);
}

static void take_answer(struct hand *hand, const struct answer *answer, struct bytes body)
{
    if (!hand->proven && answer->status == STATUS_READY) {
        hand->proven = true;
        send_call(hand);
        timer_now(hand->workers->dealer);
        return;
    }
    hand->used_ms = clock_steady_ms();
    conclude(hand->pending, answer, body);
    if (!hand->proven || answer->status == STATUS_UNAUTHORIZED || hand->used_ms - hand->born_ms > MAX_LIFE_MS)
        dismiss(hand);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct hand *hand = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    struct answer answer;
    if (evbuffer_copyout(input, &answer, sizeof answer) != sizeof answer)
        return;
    if (!hand->pending || answer.size > WEB_MAX_ANSWER_BYTES) {
        dismiss(hand);
    } else if (evbuffer_get_length(input) >= sizeof answer + answer.size) {
        AUTO_FREE char *body = xmalloc(answer.size + 1);
        evbuffer_drain(input, sizeof answer);
        evbuffer_remove(input, body, answer.size);
        take_answer(hand, &answer, (struct bytes){ body, answer.size });
    }
}

static void on_closed(struct bufferevent *stream, short what, void *hand)
{
    (void)stream, (void)what;
    dismiss(hand);
}

static struct hand *hire(struct workers *workers, const struct post *post)
{
    int fd = monitor_request_worker(workers->monitor_fd);
    if (fd < 0)
        return NULL;
    evutil_make_socket_nonblocking(fd);
    struct hand *hand = xmalloc(sizeof *hand);
    *hand = (struct hand){ .workers = workers,
                           .stream = bufferevent_socket_new(workers->base, fd, BEV_OPT_CLOSE_ON_FREE),
                           .post = *post,
                           .born_ms = clock_steady_ms() };
    bufferevent_setcb(hand->stream, on_readable, NULL, on_closed, hand);
    bufferevent_enable(hand->stream, EV_READ);
    bufferevent_write(hand->stream, post->token, sizeof post->token);
    list_append(&workers->hands, &hand->link);
    return hand;
}

/* An idle worker for the post, or a new one if the bounds allow. */
static struct hand *find_hand(struct workers *workers, const struct post *post)
{
    size_t all = 0, alike = 0, unproven = 0;
    struct hand *stalest = NULL;
    list_each (link, &workers->hands) {
        struct hand *hand = CONTAINER_OF(link, struct hand, link);
        bool suits = hand->post.lane == post->lane &&
                     tls_bytes_equal((struct bytes){ hand->post.token, sizeof post->token },
                                     (struct bytes){ post->token, sizeof post->token });
        if (suits && !hand->pending)
            return hand;
        if (!hand->pending && (!stalest || hand->used_ms < stalest->used_ms))
            stalest = hand;
        all++;
        alike += suits;
        unproven += !hand->proven;
    }
    if (alike >= workers_per_token[post->lane] || unproven >= MAX_UNPROVEN ||
        (all >= WEB_MAX_WORKERS && !stalest))
        return NULL;
    if (all >= WEB_MAX_WORKERS)
        dismiss(stalest);
    return hire(workers, post);
}

static void deal(void *context)
{
    struct workers *workers = context;
    list_each (link, &workers->queue) {
        struct pending_call *pending = CONTAINER_OF(link, struct pending_call, link);
        struct hand *hand = find_hand(workers, &pending->post);
        if (!hand)
            continue;
        list_remove(&workers->queue, link);
        pending->hand = hand;
        hand->pending = pending;
        if (hand->proven)
            send_call(hand);
    }
}

static void sweep(void *context)
{
    struct workers *workers = context;
    int64_t now_ms = clock_steady_ms();
    list_each (link, &workers->hands) {
        struct hand *hand = CONTAINER_OF(link, struct hand, link);
        if (now_ms < (hand->pending ? hand->pending->deadline_ms : hand->used_ms + MAX_IDLE_MS))
            continue;
        if (hand->pending)
            fail(hand->pending, ERR_TIMEOUT,
                 "the controller gave no answer in time; check it with `rota status`");
        dismiss(hand);
    }
    while (workers->queue.first &&
           CONTAINER_OF(workers->queue.first, struct pending_call, link)->deadline_ms <= now_ms)
        fail(CONTAINER_OF(workers->queue.first, struct pending_call, link), ERR_BUSY,
             "too many calls are waiting; make fewer at a time");
    deal(workers);
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct workers *workers_new(struct event_base *base, int monitor_fd)
{
    struct workers *workers = xmalloc(sizeof *workers);
    *workers =
        (struct workers){ base, timer_new(base, deal, workers), timer_new(base, sweep, workers), monitor_fd };
    timer_every_ms(workers->sweeper, SWEEP_INTERVAL_MS);
    return workers;
}

void workers_free(struct workers *workers)
{
    list_each (link, &workers->hands)
        dismiss(CONTAINER_OF(link, struct hand, link));
    timer_free(workers->dealer);
    timer_free(workers->sweeper);
    free(workers);
}

struct pending_call *workers_send(struct workers *workers, const char *token, const struct call *call,
                                  pending_call_handler *handler, void *context)
{
    struct pending_call *pending = xmalloc(sizeof *pending);
    *pending = (struct pending_call){ .workers = workers,
                                      .post.lane = routes[call->route].lane,
                                      .handler = handler,
                                      .context = context,
                                      .deadline_ms = clock_steady_ms() + 1000 * (int64_t)WEB_WORK_TIMEOUT_S };
    memcpy(pending->post.token, token, sizeof pending->post.token);
    call_encode(call, &pending->call);
    list_append(&workers->queue, &pending->link);
    timer_now(workers->dealer);
    return pending;
}

void pending_call_cancel(struct pending_call *pending)
{
    if (!pending)
        return;
    pending->handler = NULL;
    /* A wait may be long, and another stream needs its place. A submission must make no job. */
    if (!pending->hand)
        pending_call_free(pending);
    else if (pending->post.lane == LANE_EVENTS || pending->post.lane == LANE_SUBMIT)
        dismiss(pending->hand);
}
