/* Group commit, and what happens when the store cannot be written. */
#include "controller/controller.h"

#include "base/size.h"
#include "controller/loop/effects.h"
#include "controller/nodes/late_signals.h"
#include "controller/loop/persistence.h"
#include "controller/loop/stall.h"
#include "controller/requests/store_quota.h"
#include "controller/nodes/group_check.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"

#include <event2/event.h>

/* Enough that a probe which fits means room for real work. */
#define PROBE_BYTES (1 * MIB)

/* What a commit holds back for one peer. */
struct outbox {
    uint64_t peer;
    struct buffer frames;
    /* Stops are worth sending even if the commit fails: the job being cancelled may be what fills the disk.
     */
    struct buffer stops;
    bool lacks_launch;
};

typedef VECTOR(struct store_read *) store_read_vector;

struct commit {
    struct work_item work;
    struct controller *controller;
    struct store *store;
    struct batch batch;
    struct changes changes;
    bool changes_core; /* If it fails, the core is ahead of the disk. */
    bool is_probe;
    VECTOR(struct outbox) outboxes;
    struct map outbox_indices; /* From a peer's id to its outbox's index. */
    uint64_t *effect_peers;    /* Who each effect is for, or 0. */
    store_read_vector store_reads;
    int64_t took_us;
    bool failed;
    struct error err;
};

static struct commit *commit_new(struct controller *controller)
{
    struct commit *commit = xcalloc(1, sizeof *commit);
    commit->controller = controller;
    return commit;
}

static void store_read_free(struct store_read *store_read)
{
    struct arena arena = store_read->arena;
    arena_free(&arena);
}

static void commit_free(struct commit *commit)
{
    vector_each (outbox, &commit->outboxes) {
        buffer_free(&outbox->frames);
        buffer_free(&outbox->stops);
    }
    vector_each (store_read, &commit->store_reads)
        store_read_free(*store_read);
    vector_free(&commit->outboxes);
    vector_free(&commit->store_reads);
    map_free(&commit->outbox_indices, free);
    batch_free(&commit->batch);
    arena_free(&commit->changes.arena);
    free(commit);
}

static struct outbox *outbox_for(struct commit *commit, uint64_t peer)
{
    size_t *index = map_get_id(&commit->outbox_indices, peer);
    if (!index) {
        index = xmalloc(sizeof *index);
        *index = commit->outboxes.count;
        map_put_id(&commit->outbox_indices, peer, index);
        vector_push(&commit->outboxes, (struct outbox){ .peer = peer });
    }
    return &commit->outboxes.items[*index];
}

struct batch *commits_batch(struct controller *controller)
{
    return &controller->open_commit->batch;
}

void commits_send(struct controller *controller, uint64_t peer, enum message_kind kind, const void *body)
{
    message_encode(kind, body, &outbox_for(controller->open_commit, peer)->frames);
}

struct store_read *commits_new_store_read(struct controller *controller, uint64_t peer, size_t size)
{
    struct arena arena = { 0 };
    struct store_read *store_read = arena_alloc(&arena, size);
    store_read->arena = arena;
    store_read->peer = peer;
    vector_push(&controller->open_commit->store_reads, store_read);
    return store_read;
}

size_t commits_store_read_count(const struct controller *controller)
{
    return controller->open_commit->store_reads.count;
}

static void pack_effects(struct commit *commit)
{
    struct effect_packer packer = { .store = commit->store };
    for (size_t i = 0; i < commit->changes.effects.count; i++) {
        const struct effect *effect = &commit->changes.effects.items[i];
        struct outbox *outbox = commit->effect_peers[i] ? outbox_for(commit, commit->effect_peers[i]) : NULL;
        if (!outbox)
            continue;
        if (effect->kind == EFFECT_DESIRED_STATE && effect->desired.stop == STOP_CANCEL)
            message_encode(MSG_DESIRED_STATE, &effect->desired, &outbox->stops);
        struct error err;
        if (!commit->failed && !effects_pack(&packer, effect, &outbox->frames, &err)) {
            log_error("cannot send job %" PRIu64 " to node %s yet: %s", effect->launch.job->id, effect->node,
                      err.text);
            outbox->lacks_launch = true;
        }
    }
    effects_free_packer(&packer);
}

static void write_commit(struct work_item *work)
{
    struct commit *commit = CONTAINER_OF(work, struct commit, work);
    int64_t start_us = clock_steady_us();
    commit->failed = !store_commit(commit->store, &commit->batch, &commit->err);
    commit->took_us = clock_steady_us() - start_us;
    pack_effects(commit);
    vector_each (store_read, &commit->store_reads)
        (*store_read)->failed = !(*store_read)->read(*store_read, commit->store, &(*store_read)->err);
}

static void refuse_at_once(struct controller *controller, uint64_t peer, const struct error *err)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode_refusal(err, &frame);
    peers_deliver(controller, peer, buffer_bytes(&frame));
}

/* Takes the store reads. */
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

/* Each will dial again, and its hello shows what it lacks. */
static void on_relaunch_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct controller *controller = context;
    vector_each (id, &controller->lacking_agents) {
        struct peer *agent = peers_find(controller, *id);
        if (agent)
            peer_close(agent);
    }
    controller->lacking_agents.count = 0;
}

/* Not at once, since the read may well fail again. */
static void relaunch_soon(struct controller *controller, uint64_t agent)
{
    if (!controller->lacking_agents.count)
        evtimer_add(controller->relaunch_timer, &(struct timeval){ .tv_sec = 1 });
    vector_push(&controller->lacking_agents, agent);
}

static void deliver(struct commit *commit)
{
    struct controller *controller = commit->controller;
    vector_each (outbox, &commit->outboxes) {
        peers_deliver(controller, outbox->peer, buffer_bytes(&outbox->frames));
        if (outbox->lacks_launch)
            relaunch_soon(controller, outbox->peer);
    }
    vector_each (effect, &commit->changes.effects) {
        if (effect->kind == EFFECT_MAIL)
            mail_send(controller, &effect->mail);
        else if (effect->kind == EFFECT_NOTIFY)
            steps_take_notification(controller, &effect->notification);
        else if (effect->kind == EFFECT_SIGNAL &&
                 !peers_find(controller, commit->effect_peers[effect - commit->changes.effects.items]))
            late_signals_keep(controller, effect);
    }
}

static void turn_away(struct commit *commit, const struct error *cause)
{
    struct error err = *cause;
    error_prefix(&err, "nothing was changed, and no earlier job is lost");
    vector_each (outbox, &commit->outboxes) {
        const struct peer *peer = peers_find(commit->controller, outbox->peer);
        if (peer && peer->node)
            peers_deliver(commit->controller, outbox->peer, buffer_bytes(&outbox->stops));
        else
            refuse_at_once(commit->controller, outbox->peer, &err);
    }
}

/* The core has run ahead of the disk, so it is rebuilt as after a crash. This one time, the loop waits for
 * the store: it has nothing true to say until then. */
static void fall_back(struct controller *controller, struct commit *failed)
{
    struct commit *later = controller->open_commit;
    controller->open_commit = commit_new(controller);
    turn_away(failed, &failed->err);
    turn_away(later, &failed->err);
    vector_each (store_read, &later->store_reads)
        vector_push(&controller->open_commit->store_reads, *store_read);
    later->store_reads.count = 0;
    commit_free(later);

    struct error err;
    if (!controller_restore_core(controller, core_free(controller->core), &err)) {
        log_error("stopping: %s", err.text);
        controller->failed = true;
    }
}

static void on_committed(struct work_item *work)
{
    struct commit *commit = CONTAINER_OF(work, struct commit, work);
    struct controller *controller = commit->controller;
    /* Whether the commit was made is unknown, so nobody gets an answer: they ask the next leader. */
    if (!store_still_leads(controller->store)) {
        commit_free(commit);
        return;
    }
    if (commit->batch.writes.count) {
        histogram_add(&controller->stats.commit_us, (uint64_t)commit->took_us);
        histogram_add(&controller->stats.commit_writes, commit->batch.writes.count);
    }
    bool was_stalled = stall_end(controller), had_store_error = controller_has_store_error(controller);
    if (commit->failed && !had_store_error)
        log_error("refusing new work, while running jobs go on: %s", commit->err.text);
    if (commit->failed) {
        controller->store_error = commit->err;
        evtimer_add(controller->probe_timer, &(struct timeval){ .tv_usec = 500000 });
    }
    if (commit->failed && (commit->changes_core || commit->batch.writes.count > commit->is_probe))
        fall_back(controller, commit);
    else
        deliver(commit);
    if (!commit->failed && commit->is_probe) {
        controller->store_error.code = ERR_NONE;
        batch_probe(commits_batch(controller), 0);
    }
    if ((had_store_error || was_stalled) && !controller_has_store_error(controller)) {
        log_info("the store can be written again");
        controller->writable_since_ms = clock_steady_ms();
        agents_hang_up(controller);
    }
    use_store_reads(controller, &commit->store_reads);
    commit_free(commit);
}

/* An effect for an agent that is away is dropped: its next hello makes up for it. */
static void take_in_changes(struct commit *commit)
{
    struct controller *controller = commit->controller;
    struct changes *changes = &commit->changes;
    *changes = core_take_changes(controller->core);
    commit->changes_core = true;
    persistence_save(changes, &commit->batch);
    store_quota_charge_ended(controller, changes);
    stats_count_events(&controller->stats, &changes->events);
    events_record(controller, changes);
    commit->effect_peers =
        arena_alloc(&changes->arena, changes->effects.count * sizeof *commit->effect_peers);
    for (size_t i = 0; i < changes->effects.count; i++) {
        struct effect *effect = &changes->effects.items[i];
        const struct peer *agent = effect->node ? map_get_text(&controller->agents, effect->node) : NULL;
        commit->effect_peers[i] = agent ? agent->id : 0;
        if (effect->kind == EFFECT_LAUNCH)
            effect->launch.owner_groups =
                group_check_owner_groups(controller, effect->launch.job, &changes->arena);
        struct desired_state *desired = effect->kind == EFFECT_LAUNCH          ? &effect->launch.desired
                                        : effect->kind == EFFECT_DESIRED_STATE ? &effect->desired
                                                                               : NULL;
        if (desired && desired->stop == STOP_NONE)
            desired->key = keys_for_run(controller, &desired->run, &changes->arena);
        if (effect->kind == EFFECT_ENDED)
            waiters_answer(controller, effect->ended.id, effect->ended.status);
    }
}

static store_read_vector take_satisfied_store_reads(struct commit *commit)
{
    store_read_vector satisfied = { 0 };
    size_t kept = 0;
    vector_each (each, &commit->store_reads) {
        struct store_read *store_read = *each;
        if (commit->changes_core && store_read->on_commit &&
            store_read->on_commit(store_read, commit->controller->core, &commit->changes))
            vector_push(&satisfied, store_read);
        else
            commit->store_reads.items[kept++] = store_read;
    }
    commit->store_reads.count = kept;
    return satisfied;
}

void commits_flush(struct controller *controller)
{
    struct commit *commit = controller->open_commit;
    if (worker_backlog(controller->store_worker))
        return;
    controller->planning_waits = false;
    bool may_write = !controller_has_store_error(controller) || controller->write_despite_store_error;
    controller->write_despite_store_error = false;
    if (may_write && core_has_changes(controller->core))
        take_in_changes(commit);
    bool needs_store = commit->changes_core || commit->batch.writes.count || commit->store_reads.count;
    if (!needs_store && !commit->outboxes.count)
        return;

    controller->open_commit = commit_new(controller);
    if (needs_store) {
        store_read_vector satisfied = take_satisfied_store_reads(commit);
        commit->work = (struct work_item){ .run = write_commit, .finish = on_committed };
        commit->store = controller->store;
        worker_submit(controller->store_worker, &commit->work);
        stall_watch(controller);
        use_store_reads(controller, &satisfied);
    } else {
        deliver(commit);
        commit_free(commit);
    }
}

bool commits_check_store(const struct controller *controller, struct error *err)
{
    return !controller_has_store_error(controller) ||
           error_set(err, ERR_STORE, "%s", controller->store_error.text);
}

bool commits_idle(const struct controller *controller)
{
    return !worker_backlog(controller->store_worker);
}

static void on_probe_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct controller *controller = context;
    if (!controller_has_store_error(controller))
        return;
    controller->open_commit->is_probe = true;
    batch_probe(commits_batch(controller), PROBE_BYTES);
}

void commits_open(struct controller *controller)
{
    controller->store_worker = worker_new(controller->base);
    controller->open_commit = commit_new(controller);
    controller->writable_since_ms = clock_steady_ms();
    stall_open(controller);
    controller->probe_timer = evtimer_new(controller->base, on_probe_due, controller);
    controller->relaunch_timer = evtimer_new(controller->base, on_relaunch_due, controller);
}

void commits_close(struct controller *controller)
{
    worker_free(controller->store_worker);
    commit_free(controller->open_commit);
    stall_close(controller);
    store_quota_close(controller);
    event_free(controller->probe_timer);
    event_free(controller->relaunch_timer);
    vector_free(&controller->lacking_agents);
}
