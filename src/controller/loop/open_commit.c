#include "controller/loop/open_commit.h"

void store_read_free(struct store_read *store_read)
{
    if (store_read->release)
        store_read->release(store_read);
    struct arena arena = store_read->arena;
    arena_free(&arena);
}

void commit_free(struct commit *commit)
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
    free(commit);
}

struct outbox *commit_outbox(struct commit *commit, uint64_t peer)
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

struct commit *open_commit_take(struct controller *controller)
{
    struct commit *commit = controller->open_commit;
    controller->open_commit = xcalloc(1, sizeof *commit);
    return commit;
}

struct batch *open_commit_batch(struct controller *controller)
{
    return &controller->open_commit->batch;
}

void open_commit_send(struct controller *controller, uint64_t peer, enum message_kind kind, const void *body)
{
    message_encode(kind, body, &commit_outbox(controller->open_commit, peer)->frames);
}

struct store_read *open_commit_add_read(struct controller *controller, uint64_t peer, size_t size)
{
    struct arena arena = { 0 };
    struct store_read *store_read = arena_alloc(&arena, size);
    store_read->arena = arena;
    store_read->peer = peer;
    vector_push(&controller->open_commit->store_reads, store_read);
    return store_read;
}

size_t open_commit_read_count(const struct controller *controller)
{
    return controller->open_commit->store_reads.count;
}
