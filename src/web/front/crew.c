#include "web/front/crew.h"

#include "base/list.h"
#include "os/clock.h"
#include "tls/certificate.h"
#include "web/keeper.h"
#include "web/routes.h"
#include "web/settings.h"
#include "wire/api_tokens.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <string.h>

enum {
    /* Anyone can send wrong tokens, so few workers at a time are spent on finding that out. */
    MOST_UNPROVEN = 4,
    LONGEST_IDLE_MS = 2 * 60 * 1000,
    /* After this a worker is replaced, which renews its user's groups and drops old jobs from its index. */
    LONGEST_LIFE_MS = 15 * 60 * 1000,
};

static const size_t workers_per_token[] = {
    [LANE_GENERAL] = 4, [LANE_INDEX] = 1, [LANE_SUBMIT] = 1, [LANE_EVENTS] = WEB_MOST_STREAMS_PER_TOKEN + 2
};

/* Which workers can run an errand. */
struct post {
    char token[API_TOKEN_LENGTH];
    enum lane lane;
};

struct errand {
    struct list_link link; /* In the queue, while it has no worker. */
    struct crew *crew;
    struct hand *hand;
    struct post post;
    struct buffer call;
    errand_handler *handler;
    void *context;
    int64_t deadline_ms;
};

/* The front's end of a worker. */
struct hand {
    struct list_link link;
    struct crew *crew;
    struct bufferevent *stream;
    struct post post;
    struct errand *errand; /* NULL: it is idle. */
    bool proven;           /* Its token was good. */
    int64_t born_ms, used_ms;
};

struct crew {
    struct event_base *base;
    struct event *dealer, *sweeper;
    int keeper_fd;
    struct list hands, queue; /* The queue is bounded by the connections, which have an errand each. */
};

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot tell that what is freed has been unlinked. */
static void errand_free(struct errand *errand)
{
    if (errand->hand)
        errand->hand->errand = NULL;
    else
        list_remove(&errand->crew->queue, &errand->link);
    event_active(errand->crew->dealer, 0, 0);
    buffer_free(&errand->call);
    free(errand);
}

static void conclude(struct errand *errand, const struct answer *answer, struct bytes body)
{
    errand_handler *handler = errand->handler;
    void *context = errand->context;
    errand_free(errand);
    if (handler)
        handler(context, answer, body);
}

static void fail(struct errand *errand, enum error_code code, const char *message)
{
    AUTO_BUFFER struct buffer body = { 0 };
    struct error err;
    error_fill(&err, code, "%s", message);
    struct answer answer = { failure_from_error(&err, &body) };
    conclude(errand, &answer, buffer_bytes(&body));
}

static void dismiss(struct hand *hand)
{
    if (hand->errand)
        fail(hand->errand, ERR_SYSTEM, "the server's worker ended before it answered; try again");
    list_remove(&hand->crew->hands, &hand->link);
    bufferevent_free(hand->stream);
    free(hand);
}

static void send_call(struct hand *hand)
{
    bufferevent_write(hand->stream, hand->errand->call.data, hand->errand->call.size);
}

static void take_answer(struct hand *hand, const struct answer *answer, struct bytes body)
{
    if (!hand->proven && answer->status == STATUS_READY) {
        hand->proven = true;
        send_call(hand);
        event_active(hand->crew->dealer, 0, 0);
        return;
    }
    hand->used_ms = clock_steady_ms();
    conclude(hand->errand, answer, body);
    if (!hand->proven || answer->status == STATUS_UNAUTHORIZED ||
        hand->used_ms - hand->born_ms > LONGEST_LIFE_MS)
        dismiss(hand);
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct hand *hand = context;
    struct evbuffer *input = bufferevent_get_input(stream);
    struct answer answer;
    if (evbuffer_copyout(input, &answer, sizeof answer) != sizeof answer)
        return;
    if (!hand->errand || answer.size > WEB_MOST_ANSWER_BYTES) {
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

static struct hand *hire(struct crew *crew, const struct post *post)
{
    int fd = keeper_request_worker(crew->keeper_fd);
    if (fd < 0)
        return NULL;
    evutil_make_socket_nonblocking(fd);
    struct hand *hand = xmalloc(sizeof *hand);
    *hand = (struct hand){ .crew = crew,
                           .stream = bufferevent_socket_new(crew->base, fd, BEV_OPT_CLOSE_ON_FREE),
                           .post = *post,
                           .born_ms = clock_steady_ms() };
    bufferevent_setcb(hand->stream, on_readable, NULL, on_closed, hand);
    bufferevent_enable(hand->stream, EV_READ);
    bufferevent_write(hand->stream, post->token, sizeof post->token);
    list_append(&crew->hands, &hand->link);
    return hand;
}

/* An idle worker for the post, or a new one if the bounds allow. */
static struct hand *find_hand(struct crew *crew, const struct post *post)
{
    size_t all = 0, alike = 0, unproven = 0;
    struct hand *stalest = NULL;
    list_each (link, &crew->hands) {
        struct hand *hand = CONTAINER_OF(link, struct hand, link);
        bool suits = hand->post.lane == post->lane &&
                     tls_bytes_equal((struct bytes){ hand->post.token, sizeof post->token },
                                     (struct bytes){ post->token, sizeof post->token });
        if (suits && !hand->errand)
            return hand;
        if (!hand->errand && (!stalest || hand->used_ms < stalest->used_ms))
            stalest = hand;
        all++;
        alike += suits;
        unproven += !hand->proven;
    }
    if (alike >= workers_per_token[post->lane] || unproven >= MOST_UNPROVEN ||
        (all >= WEB_MOST_WORKERS && !stalest))
        return NULL;
    if (all >= WEB_MOST_WORKERS)
        dismiss(stalest);
    return hire(crew, post);
}

static void deal(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct crew *crew = context;
    list_each (link, &crew->queue) {
        struct errand *errand = CONTAINER_OF(link, struct errand, link);
        struct hand *hand = find_hand(crew, &errand->post);
        if (!hand)
            continue;
        list_remove(&crew->queue, link);
        errand->hand = hand;
        hand->errand = errand;
        if (hand->proven)
            send_call(hand);
    }
}

static void sweep(evutil_socket_t fd, short what, void *context)
{
    struct crew *crew = context;
    int64_t now_ms = clock_steady_ms();
    list_each (link, &crew->hands) {
        struct hand *hand = CONTAINER_OF(link, struct hand, link);
        if (now_ms < (hand->errand ? hand->errand->deadline_ms : hand->used_ms + LONGEST_IDLE_MS))
            continue;
        if (hand->errand)
            fail(hand->errand, ERR_TIMEOUT,
                 "the controller gave no answer in time; check it with `rota status`");
        dismiss(hand);
    }
    while (crew->queue.first && CONTAINER_OF(crew->queue.first, struct errand, link)->deadline_ms <= now_ms)
        fail(CONTAINER_OF(crew->queue.first, struct errand, link), ERR_BUSY,
             "too many calls are waiting; make fewer at a time");
    deal(fd, what, crew);
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct crew *crew_new(struct event_base *base, int keeper_fd)
{
    struct crew *crew = xmalloc(sizeof *crew);
    *crew = (struct crew){ base, event_new(base, -1, 0, deal, crew),
                           event_new(base, -1, EV_PERSIST, sweep, crew), keeper_fd };
    event_add(crew->sweeper, &(struct timeval){ .tv_sec = 1 });
    return crew;
}

void crew_free(struct crew *crew)
{
    list_each (link, &crew->hands)
        dismiss(CONTAINER_OF(link, struct hand, link));
    event_free(crew->dealer);
    event_free(crew->sweeper);
    free(crew);
}

struct errand *crew_send(struct crew *crew, const char *token, const struct call *call,
                         errand_handler *handler, void *context)
{
    struct errand *errand = xmalloc(sizeof *errand);
    *errand = (struct errand){ .crew = crew,
                               .post.lane = routes[call->route].lane,
                               .handler = handler,
                               .context = context,
                               .deadline_ms = clock_steady_ms() + 1000 * (int64_t)WEB_WORK_PATIENCE_S };
    memcpy(errand->post.token, token, sizeof errand->post.token);
    call_encode(call, &errand->call);
    list_append(&crew->queue, &errand->link);
    event_active(crew->dealer, 0, 0);
    return errand;
}

void errand_cancel(struct errand *errand)
{
    if (!errand)
        return;
    errand->handler = NULL;
    /* A wait may be long, and another stream needs its place. A submission must make no job. */
    if (!errand->hand)
        errand_free(errand);
    else if (errand->post.lane == LANE_EVENTS || errand->post.lane == LANE_SUBMIT)
        dismiss(errand->hand);
}
