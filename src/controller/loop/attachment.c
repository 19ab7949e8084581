/* Which connections hold which allocations and steps. wire/step_requests.h gives the rules. */
#include "controller/controller.h"

#include "os/clock.h"

#include <event2/event.h>

enum {
    GRACE_MS = 60 * 1000,
    /* Most likely its srun hung up as it should, and a crash kept that from being stored. */
    SUCCESS_GRACE_MS = 3 * 1000,
    REVIEW_S = 1,
};

struct attachment {
    struct run_id run;
    size_t peer_count;
    int64_t alone_since_ms; /* While it has none, on the steady clock. */
    struct list_link orphan_link;
};

struct key {
    uint64_t job;
    int64_t attempt, step;
};

static struct key key_of(const struct run_id *run)
{
    return (struct key){ run->job, run->step.set ? run->attempt : 0, maybe_or(run->step, -1) };
}

static struct attachment *find_or_add(struct controller *controller, const struct run_id *run)
{
    struct key key = key_of(run);
    struct attachment *attachment = map_get(&controller->attachments, &key, sizeof key);
    if (!attachment) {
        attachment = xmalloc(sizeof *attachment);
        *attachment = (struct attachment){ *run };
        map_put(&controller->attachments, &key, sizeof key, attachment);
    } else if (!attachment->peer_count) {
        list_remove(&controller->orphans, &attachment->orphan_link);
    }
    return attachment;
}

static void watch_orphans(struct controller *controller)
{
    if (controller->orphans.first && !evtimer_pending(controller->orphan_timer, NULL))
        evtimer_add(controller->orphan_timer, &(struct timeval){ .tv_sec = REVIEW_S });
}

static void give_grace(struct controller *controller, struct attachment *attachment)
{
    attachment->alone_since_ms = clock_steady_ms();
    list_append(&controller->orphans, &attachment->orphan_link);
    watch_orphans(controller);
}

static void give_up(struct controller *controller, struct attachment *attachment)
{
    if (controller_has_store_error(controller) ||
        !core_abandon(controller->core, clock_wall_ms(), &attachment->run)) {
        give_grace(controller, attachment);
        return;
    }
    struct key key = key_of(&attachment->run);
    map_put(&controller->attachments, &key, sizeof key, NULL);
    free(attachment);
}

static int64_t grace_ms(const struct controller *controller, const struct run_id *run)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = core_find_job(controller->core, run->job, &arena);
    return job && job->run && job->run->has_succeeded ? SUCCESS_GRACE_MS : GRACE_MS;
}

static void review_orphans(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct controller *controller = context;
    int64_t now_ms = clock_steady_ms();
    for (struct list_link *link = controller->orphans.first, *next; link; link = next) {
        struct attachment *attachment = CONTAINER_OF(link, struct attachment, orphan_link);
        next = link->next;
        if (now_ms - attachment->alone_since_ms < grace_ms(controller, &attachment->run))
            continue;
        list_remove(&controller->orphans, link);
        give_up(controller, attachment);
    }
    watch_orphans(controller);
}

void attachment_tie(struct peer *peer, const struct run_id *run)
{
    struct key key = key_of(run);
    if (map_get(&peer->attended, &key, sizeof key))
        return;
    struct attachment *attachment = find_or_add(peer->controller, run);
    attachment->peer_count++;
    map_put(&peer->attended, &key, sizeof key, attachment);
}

void attachment_forget(struct peer *peer)
{
    steps_forget(peer);
    map_each (entry, &peer->attended) {
        struct attachment *attachment = entry->value;
        if (--attachment->peer_count)
            continue;
        if (peer->cut_off || peer->controller->stopping)
            give_grace(peer->controller, attachment);
        else
            give_up(peer->controller, attachment);
    }
    map_free(&peer->attended, NULL);
}

void attachment_await_all(struct controller *controller)
{
    if (!controller->orphan_timer)
        controller->orphan_timer = evtimer_new(controller->base, review_orphans, controller);
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector runs = core_list_attended(controller->core, &arena);
    vector_each (run, &runs) {
        struct attachment *attachment = find_or_add(controller, run);
        if (!attachment->peer_count)
            give_grace(controller, attachment);
    }
}

void attachment_close(struct controller *controller)
{
    map_free(&controller->attachments, free);
    map_free(&controller->step_waits, free);
    if (controller->orphan_timer)
        event_free(controller->orphan_timer);
}
