#include "controller/loop/attachment.h"

#include "base/list.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"
#include "wire/timer.h"

enum {
    GRACE_MS = 60 * 1000,
    /* For a job whose step has succeeded. Most likely its srun hung up as it should, and a crash kept the
     * hang-up from being stored. */
    SUCCESS_GRACE_MS = 3 * 1000,
    REVIEW_EVERY_MS = 1000,
};

struct attachment {
    struct run_id run;
    size_t peer_count;
    int64_t orphaned_ms; /* When the last peer went, on the steady clock. */
    struct list_link orphan_link;
};

struct attachments {
    struct map by_run; /* From a struct key to its struct attachment. */
    struct map
        by_peer; /* From a peer's id to a map like `by_run`, of the attachments that the peer is tied to. */
    struct list orphans; /* The attachments that have no peer. The oldest is first. */
    struct timer *orphan_timer;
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
    struct attachment *attachment = map_get(&controller->attachments->by_run, &key, sizeof key);
    if (!attachment) {
        attachment = xmalloc(sizeof *attachment);
        *attachment = (struct attachment){ *run };
        map_put(&controller->attachments->by_run, &key, sizeof key, attachment);
    } else if (!attachment->peer_count) {
        list_remove(&controller->attachments->orphans, &attachment->orphan_link);
    }
    return attachment;
}

static void schedule_review(struct controller *controller)
{
    if (controller->attachments->orphans.first)
        timer_in_ms_unless_set(controller->attachments->orphan_timer, REVIEW_EVERY_MS);
}

static void give_grace(struct controller *controller, struct attachment *attachment)
{
    attachment->orphaned_ms = clock_steady_ms();
    list_append(&controller->attachments->orphans, &attachment->orphan_link);
    schedule_review(controller);
}

static void abandon(struct controller *controller, struct attachment *attachment)
{
    if (store_health_error(controller) ||
        !core_cancel_detached(controller->core, clock_wall_ms(), &attachment->run)) {
        give_grace(controller, attachment);
        return;
    }
    struct key key = key_of(&attachment->run);
    map_put(&controller->attachments->by_run, &key, sizeof key, NULL);
    free(attachment);
}

static int64_t grace_ms(const struct controller *controller, const struct run_id *run)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = core_find_job(controller->core, run->job, &arena);
    return job && job->allocation && job->allocation->has_succeeded ? SUCCESS_GRACE_MS : GRACE_MS;
}

static void review_orphans(void *context)
{
    struct controller *controller = context;
    int64_t now_ms = clock_steady_ms();
    for (struct list_link *link = controller->attachments->orphans.first, *next; link; link = next) {
        struct attachment *attachment = CONTAINER_OF(link, struct attachment, orphan_link);
        next = link->next;
        if (now_ms - attachment->orphaned_ms < grace_ms(controller, &attachment->run))
            continue;
        list_remove(&controller->attachments->orphans, link);
        abandon(controller, attachment);
    }
    schedule_review(controller);
}

void attachment_tie(struct peer *peer, const struct run_id *run)
{
    struct map *by_peer = &peer->controller->attachments->by_peer, *tied = map_get_id(by_peer, peer->id);
    if (!tied)
        map_put_id(by_peer, peer->id, tied = xcalloc(1, sizeof *tied));
    struct key key = key_of(run);
    if (map_get(tied, &key, sizeof key))
        return;
    struct attachment *attachment = find_or_add(peer->controller, run);
    attachment->peer_count++;
    map_put(tied, &key, sizeof key, attachment);
}

void attachments_forget_peer(struct peer *peer)
{
    struct map *by_peer = &peer->controller->attachments->by_peer, *tied = map_get_id(by_peer, peer->id);
    if (!tied)
        return;
    map_put_id(by_peer, peer->id, NULL);
    map_each (entry, tied) {
        struct attachment *attachment = entry->value;
        if (--attachment->peer_count)
            continue;
        if (peer->cut_off || peer->controller->stopping)
            give_grace(peer->controller, attachment);
        else
            abandon(peer->controller, attachment);
    }
    map_free(tied, NULL);
    free(tied);
}

void attachments_await_all(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    run_id_vector runs = core_list_attended(controller->core, &arena);
    vector_each (run, &runs) {
        struct attachment *attachment = find_or_add(controller, run);
        if (!attachment->peer_count)
            give_grace(controller, attachment);
    }
}

void attachments_open(struct controller *controller)
{
    controller->attachments = xcalloc(1, sizeof *controller->attachments);
    controller->attachments->orphan_timer = timer_new(controller->base, review_orphans, controller);
}

void attachments_close(struct controller *controller)
{
    map_free(&controller->attachments->by_run, free);
    map_free(&controller->attachments->by_peer, NULL);
    timer_free(controller->attachments->orphan_timer);
    free(controller->attachments);
}
