#include "controller/loop/stall.h"

#include "controller/loop/store_health.h"
#include "os/log.h"
#include "wire/request_traits.h"
#include "wire/timer.h"

#include <unistd.h>

enum {
    TICK_MS = 1000
};

struct stall {
    struct timer *timer;
    uint64_t progress;
    /* How long the store has made no progress. This counts ticks, so it leaves out time in which the whole
     * controller stood still. */
    uint32_t still_s;
    bool is_writing, is_on;
    struct error earlier_error;
};

/* Whether the request is about a job that runs or is about to run. Such a request loses nothing by waiting
 * for the stall to end. */
static bool can_wait(enum message_kind kind)
{
    const struct request_traits *traits = request_traits_of(kind);
    return traits->wait != WAIT_NONE || traits->in_stall == STALL_WAITS;
}

/* Closes each peer that cannot wait, so that the answer held in the commit goes nowhere. An agent then dials
 * again. */
static void close_peers_that_cannot_wait(struct controller *controller)
{
    struct error doubt;
    error_fill(&doubt, ERR_UNCONFIRMED, "the request may still take effect: %s",
               store_health_error(controller)->text);
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct peer *) awaiting = { 0 };
    map_each (entry, peers_all(controller)) {
        struct peer *peer = entry->value;
        if (peer->request && !can_wait(peer->request))
            arena_push(&arena, &awaiting, peer);
    }
    vector_each (each, &awaiting) {
        struct peer *peer = *each;
        if (peer->request != MSG_HELLO)
            link_refuse(peer->link, &doubt);
        peer->cut_off = true;
        peer_close(peer);
    }
}

static void begin(struct controller *controller, const struct error *cause)
{
    controller->stall->is_on = true;
    const struct error *earlier = store_health_error(controller);
    controller->stall->earlier_error = earlier ? *earlier : (struct error){ 0 };
    store_health_set_error(controller, cause);
    log_error("refusing new work, while running jobs go on: %s", cause->text);
    close_peers_that_cannot_wait(controller);
}

static void on_tick(void *context)
{
    struct controller *controller = context;
    struct stall *stall = controller->stall;
    if (!stall->is_writing)
        return;
    uint64_t progress = store_progress(controller->store);
    stall->still_s = progress == stall->progress ? stall->still_s + 1 : 0;
    stall->progress = progress;
    struct error cause;
    if (!stall->is_on && !store_check_wait(controller->store, stall->still_s, &cause))
        begin(controller, &cause);
    /* An orderly close would wait for the store's thread. Exiting at once is as safe as a crash, which loses
     * nothing that was acknowledged. */
    if (stall->is_on && controller->stopping) {
        log_warning("stopping without waiting for the store");
        _exit(0);
    }
    timer_in_ms(stall->timer, TICK_MS);
}

void stall_note_write_began(struct controller *controller)
{
    controller->stall->is_writing = true;
    timer_in_ms_unless_set(controller->stall->timer, TICK_MS);
}

bool stall_note_write_ended(struct controller *controller)
{
    struct stall *stall = controller->stall;
    stall->is_writing = false;
    stall->still_s = 0;
    if (!stall->is_on)
        return false;
    stall->is_on = false;
    store_health_set_error(controller, &stall->earlier_error);
    return true;
}

bool stall_is_on(const struct controller *controller)
{
    return controller->stall->is_on;
}

/* Jobs are not listed during a stall, since a job that is shown would count as acknowledged. */
bool stall_check_request(const struct controller *controller, const struct message *request,
                         struct error *err)
{
    enum message_kind kind = request->kind;
    if (!controller->stall->is_on || can_wait(kind) || request_traits_of(kind)->in_stall == STALL_ANSWERED)
        return true;
    bool in_doubt = kind == MSG_SUBMIT && ((const struct submit_request *)request->body)->repeated;
    return error_set(err, in_doubt ? ERR_UNCONFIRMED : ERR_STORE, "%s", store_health_error(controller)->text);
}

bool stall_lets_pass(const struct peer *peer, enum message_kind kind, const void *body)
{
    if (!peer->controller->stall->is_on)
        return false;
    if (kind == MSG_REFUSAL)
        return !can_wait(peer->request) || ((const struct refusal *)body)->code == ERR_STORE;
    return kind == MSG_WELCOME || kind == MSG_STEP_HOST || kind == MSG_STATUS || kind == MSG_STATS ||
           kind == MSG_CLUSTER_PAGE;
}

void stall_open(struct controller *controller)
{
    controller->stall = xcalloc(1, sizeof *controller->stall);
    controller->stall->timer = timer_new(controller->base, on_tick, controller);
}

void stall_close(struct controller *controller)
{
    timer_free(controller->stall->timer);
    free(controller->stall);
}
