#include "controller/loop/paced_sends.h"

#include "base/list.h"
#include "controller/loop/pass.h"
#include "wire/timer.h"

enum {
    AGENTS_PER_PASS = 256
};

struct backlog {
    uint64_t peer;
    struct buffer frames;
    struct list_link link;
};

struct paced_sends {
    struct controller *controller;
    struct map by_peer;
    struct list in_order;
    struct timer *next_pass;
};

static void backlog_free(void *context)
{
    struct backlog *backlog = context;
    buffer_free(&backlog->frames);
    free(backlog);
}

static void on_next_pass(void *context)
{
    struct paced_sends *sends = context;
    for (size_t i = 0; i < AGENTS_PER_PASS && sends->in_order.first; i++) {
        struct backlog *backlog = CONTAINER_OF(sends->in_order.first, struct backlog, link);
        list_remove(&sends->in_order, &backlog->link);
        map_put_id(&sends->by_peer, backlog->peer, NULL);
        peers_deliver(sends->controller, backlog->peer, buffer_bytes(&backlog->frames));
        backlog_free(backlog);
    }
    pass_end_soon(sends->controller);
    if (sends->in_order.first)
        timer_in_ms(sends->next_pass, 0);
}

struct paced_sends *paced_sends_new(struct controller *controller)
{
    struct paced_sends *sends = xmalloc(sizeof *sends);
    *sends =
        (struct paced_sends){ controller, .next_pass = timer_new(controller->base, on_next_pass, sends) };
    return sends;
}

void paced_sends_free(struct paced_sends *sends)
{
    timer_free(sends->next_pass);
    map_free(&sends->by_peer, backlog_free);
    free(sends);
}

/* An agent whose hello is unanswered does not wait, because other messages must not overtake its welcome. */
static bool may_wait(const struct peer *peer)
{
    return peer && peer->node && !peer->request;
}

void paced_sends_deliver(struct paced_sends *sends, uint64_t peer, struct bytes frames, size_t place)
{
    struct backlog *backlog = map_get_id(&sends->by_peer, peer);
    if (!backlog && (place < AGENTS_PER_PASS || !may_wait(peers_find(sends->controller, peer)))) {
        peers_deliver(sends->controller, peer, frames);
        return;
    }
    if (!backlog) {
        backlog = xmalloc(sizeof *backlog);
        *backlog = (struct backlog){ peer };
        map_put_id(&sends->by_peer, peer, backlog);
        list_append(&sends->in_order, &backlog->link);
        timer_in_ms_unless_set(sends->next_pass, 0);
    }
    buffer_append(&backlog->frames, frames.data, frames.size);
}
