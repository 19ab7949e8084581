/* A probe is large enough that its success shows that there is space for real work. */
#include "controller/loop/commits.h"

#include "base/size.h"
#include "controller/loop/effects.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/paced_sends.h"
#include "controller/loop/peer.h"
#include "controller/loop/persistence.h"
#include "controller/loop/reply.h"
#include "controller/loop/stall.h"
#include "controller/loop/stats.h"
#include "controller/loop/store_health.h"
#include "controller/loop/worker.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/timer.h"

#define PROBE_BYTES (1 * MIB)

enum {
    PROBE_EVERY_MS = 500,
    RELAUNCH_DELAY_MS = 1000,
};

struct commits {
    const struct commit_hooks *hooks;
    struct worker *store_worker;
    bool write_despite_error;
    struct timer *probe_timer;
    u64_vector lacking_agents; /* The agents that missed a launch, because its script could not be read. */
    struct timer *relaunch_timer;
    struct paced_sends *sends;
    struct item_cache items;
    struct effect_packer packer; /* Only the store's thread uses the packer. */
};

/* A commit on its way to the disk, with the changes that it took from the core. */
struct commit_write {
    struct work_item work;
    struct controller *controller;
    struct store *store;
    struct commit *commit;
    struct changes changes;
    bool has_changes;
    uint64_t *effect_peers; /* For each effect, the agent that it is for, or 0. */
    int64_t took_us;
    bool failed;
    struct error err;
};

static void write_free(struct commit_write *write)
{
    commit_free(write->commit);
    arena_free(&write->changes.arena);
    free(write);
}

struct item_cache *commits_item_cache(struct controller *controller)
{
    return &controller->commits->items;
}

static void pack_effects(struct commit_write *write)
{
    struct effect_packer *packer = &write->controller->commits->packer;
    packer->store = write->store;
    packer->items = commits_item_cache(write->controller);
    for (size_t i = 0; i < write->changes.effects.count; i++) {
        const struct effect *effect = &write->changes.effects.items[i];
        if (!write->effect_peers[i])
            continue;
        struct outbox *outbox = commit_outbox(write->commit, write->effect_peers[i]);
        if (effect->kind == EFFECT_DESIRED_STATE && effect->desired.stop == STOP_CANCEL)
            message_encode(MSG_DESIRED_STATE, &effect->desired, &outbox->stops);
        struct error err;
        if (!write->failed && !effects_pack(packer, effect, &outbox->frames, &err)) {
            log_error("cannot send job %" PRIu64 " to node %s yet: %s", effect->launch.job->id, effect->node,
                      err.text);
            outbox->lacks_launch = true;
        }
    }
    effects_trim_packer(packer);
    item_cache_expire(packer->items);
}

/* This function, and pack_effects, run on the store's thread. */
static void write_to_store(struct work_item *work)
{
    struct commit_write *write = CONTAINER_OF(work, struct commit_write, work);
    int64_t start_us = clock_steady_us();
    write->failed = !store_commit(write->store, &write->commit->batch, &write->err);
    write->took_us = clock_steady_us() - start_us;
    pack_effects(write);
    vector_each (store_read, &write->commit->store_reads)
        (*store_read)->failed = !(*store_read)->read(*store_read, write->store, &(*store_read)->err);
}

static void refuse_at_once(struct controller *controller, uint64_t peer, const struct error *err)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode_refusal(err, &frame);
    peers_deliver(controller, peer, buffer_bytes(&frame));
}

/* Frees each read, or moves it to the open commit if it is to be made again. Also frees the vector. */
static void use_store_reads(struct controller *controller, store_read_vector *store_reads)
{
    vector_each (each, store_reads) {
        struct store_read *store_read = *each;
        struct peer *peer = peers_find(controller, store_read->peer);
        bool again = false;
        if (peer && store_read->failed)
            peer_refuse(peer, &store_read->err);
        else if (peer || !store_read->peer)
            again = store_read->use(store_read, peer);
        if (again)
            vector_push(&controller->open_commit->store_reads, store_read);
        else
            store_read_free(store_read);
    }
    vector_free(store_reads);
}

/* Each agent that is closed here will dial again, and its hello shows which launches it lacks. */
static void on_relaunch_due(void *context)
{
    struct controller *controller = context;
    vector_each (id, &controller->commits->lacking_agents) {
        struct peer *agent = peers_find(controller, *id);
        if (agent)
            peer_close(agent);
    }
    controller->commits->lacking_agents.count = 0;
}

/* The launch is not tried again at once, since the read of its script may well fail again. */
static void relaunch_soon(struct commits *commits, uint64_t agent)
{
    timer_in_ms_unless_set(commits->relaunch_timer, RELAUNCH_DELAY_MS);
    vector_push(&commits->lacking_agents, agent);
}

static void send_outbox(struct controller *controller, const struct commit *commit,
                        const struct outbox *outbox, const struct buffer *frames)
{
    paced_sends_deliver(controller->commits->sends, outbox->peer, buffer_bytes(frames),
                        (size_t)(outbox - commit->outboxes.items));
}

static void deliver_outboxes(struct controller *controller, const struct commit *commit)
{
    vector_each (outbox, &commit->outboxes) {
        send_outbox(controller, commit, outbox, &outbox->frames);
        if (outbox->lacks_launch)
            relaunch_soon(controller->commits, outbox->peer);
    }
}

static void deliver(const struct commit_write *write)
{
    struct controller *controller = write->controller;
    const struct commit_hooks *hooks = controller->commits->hooks;
    deliver_outboxes(controller, write->commit);
    for (size_t i = 0; i < write->changes.effects.count; i++) {
        const struct effect *effect = &write->changes.effects.items[i];
        if (effect->node && !peers_find(controller, write->effect_peers[i]))
            hooks->undelivered(controller, effect);
    }
    if (write->has_changes)
        hooks->durable(controller, &write->changes);
}

static void refuse_outboxes(struct controller *controller, const struct commit *commit,
                            const struct error *cause)
{
    struct error err = *cause, partly_done = *cause;
    error_prefix(&err, "nothing was changed, and no earlier job is lost");
    error_prefix(&partly_done, PARTLY_DONE_TEXT);
    vector_each (outbox, &commit->outboxes) {
        const struct peer *peer = peers_find(controller, outbox->peer);
        if (peer && peer->node)
            send_outbox(controller, commit, outbox, &outbox->stops);
        else
            refuse_at_once(controller, outbox->peer, outbox->follows_earlier_slices ? &partly_done : &err);
    }
}

/* The core has run ahead of the disk, so it is rebuilt as after a crash. The open commit builds on the failed
 * one, so it is refused too. This is the only place where the loop waits for the store, because no answer
 * would be true until the reload ends. */
static void roll_back(const struct commit_write *failed)
{
    struct controller *controller = failed->controller;
    struct commit *later = open_commit_take(controller);
    refuse_outboxes(controller, failed->commit, &failed->err);
    refuse_outboxes(controller, later, &failed->err);
    vector_each (store_read, &later->store_reads)
        vector_push(&controller->open_commit->store_reads, *store_read);
    later->store_reads.count = 0;
    commit_free(later);

    struct error err;
    if (!controller->commits->hooks->lost(controller, &err)) {
        log_error("stopping: %s", err.text);
        controller->failed = true;
    }
}

static void on_written(struct work_item *work)
{
    struct commit_write *write = CONTAINER_OF(work, struct commit_write, work);
    struct controller *controller = write->controller;
    struct commit *commit = write->commit;
    /* Whether the commit was made is unknown, so no peer gets an answer. Each will ask the next leader. */
    if (!store_still_leads(controller->store)) {
        write_free(write);
        return;
    }
    if (commit->batch.writes.count) {
        histogram_add(&controller->stats->commit_us, (uint64_t)write->took_us);
        histogram_add(&controller->stats->commit_writes, commit->batch.writes.count);
    }
    bool was_stalled = stall_note_write_ended(controller), was_failing = store_health_error(controller);
    if (write->failed && !was_failing)
        log_error("refusing new work, while running jobs go on: %s", write->err.text);
    if (write->failed) {
        store_health_set_error(controller, &write->err);
        timer_in_ms(controller->commits->probe_timer, PROBE_EVERY_MS);
    }
    if (write->failed && (write->has_changes || commit->batch.writes.count > commit->is_probe))
        roll_back(write);
    else
        deliver(write);
    if (!write->failed && commit->is_probe) {
        store_health_set_error(controller, NULL);
        batch_probe(open_commit_batch(controller), 0);
    }
    if ((was_failing || was_stalled) && !store_health_error(controller)) {
        log_info("the store can be written again");
        store_health_note_recovery(controller);
        controller->commits->hooks->recovered(controller);
    }
    use_store_reads(controller, &commit->store_reads);
    write_free(write);
}

static void collect_changes(struct commit_write *write)
{
    struct controller *controller = write->controller;
    struct changes *changes = &write->changes;
    *changes = core_take_changes(controller->core);
    persistence_save(changes, open_commit_batch(controller));
    controller->commits->hooks->collected(controller, changes);
    write->effect_peers = arena_alloc(&changes->arena, changes->effects.count * sizeof *write->effect_peers);
    for (size_t i = 0; i < changes->effects.count; i++) {
        const char *node = changes->effects.items[i].node;
        const struct peer *agent = node ? peers_find_agent(controller, node) : NULL;
        write->effect_peers[i] = agent ? agent->id : 0;
    }
}

static store_read_vector take_satisfied_store_reads(struct commit_write *write)
{
    store_read_vector satisfied = { 0 }, *store_reads = &write->commit->store_reads;
    size_t kept = 0;
    vector_each (each, store_reads) {
        struct store_read *store_read = *each;
        if (write->has_changes && store_read->on_commit &&
            store_read->on_commit(store_read, write->controller->core, &write->changes))
            vector_push(&satisfied, store_read);
        else
            store_reads->items[kept++] = store_read;
    }
    store_reads->count = kept;
    return satisfied;
}

static void begin_write(struct controller *controller, bool has_changes)
{
    struct commit_write *write = xmalloc(sizeof *write);
    *write = (struct commit_write){ { .run = write_to_store, .finish = on_written },
                                    controller,
                                    controller->store,
                                    .has_changes = has_changes };
    if (has_changes)
        collect_changes(write);
    write->commit = open_commit_take(controller);
    store_read_vector satisfied = take_satisfied_store_reads(write);
    worker_submit(controller->commits->store_worker, &write->work);
    stall_note_write_began(controller);
    use_store_reads(controller, &satisfied);
}

void commits_flush(struct controller *controller)
{
    if (!commits_idle(controller))
        return;
    struct commit *commit = controller->open_commit;
    bool may_write = !store_health_error(controller) || controller->commits->write_despite_error;
    bool has_changes = may_write && core_has_changes(controller->core);
    controller->commits->write_despite_error = false;
    if (has_changes || commit->batch.writes.count || commit->store_reads.count) {
        begin_write(controller, has_changes);
    } else if (commit->outboxes.count) {
        deliver_outboxes(controller, open_commit_take(controller));
        commit_free(commit);
    }
}

bool commits_idle(const struct controller *controller)
{
    return !worker_backlog(controller->commits->store_worker);
}

void commits_write_despite_error(struct controller *controller)
{
    controller->commits->write_despite_error = true;
}

static void on_probe_due(void *context)
{
    struct controller *controller = context;
    if (!store_health_error(controller))
        return;
    controller->open_commit->is_probe = true;
    batch_probe(open_commit_batch(controller), PROBE_BYTES);
}

void commits_open(struct controller *controller, const struct commit_hooks *hooks)
{
    controller->commits = xmalloc(sizeof *controller->commits);
    *controller->commits =
        (struct commits){ hooks, worker_new(controller->base),
                          .probe_timer = timer_new(controller->base, on_probe_due, controller),
                          .relaunch_timer = timer_new(controller->base, on_relaunch_due, controller),
                          .sends = paced_sends_new(controller) };
    open_commit_take(controller);
}

void commits_finish(struct controller *controller)
{
    worker_free(controller->commits->store_worker);
    controller->commits->store_worker = NULL;
}

void commits_close(struct controller *controller)
{
    struct commits *commits = controller->commits;
    commit_free(controller->open_commit);
    timer_free(commits->probe_timer);
    timer_free(commits->relaunch_timer);
    paced_sends_free(commits->sends);
    vector_free(&commits->lacking_agents);
    effects_free_packer(&commits->packer);
    item_cache_free(&commits->items);
    free(commits);
}
