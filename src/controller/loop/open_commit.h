/* open_commit.h: the commit that is being filled, while the one before it is being written.
 *
 * Writes, messages and reads of the store all join the open commit. commits.c later writes it, and only then
 * sends its messages and makes its reads. */
#pragma once

#include "controller/loop/peer.h"

/* A read from the store, made on the store's thread after the open commit has been written. */
struct store_read {
    struct arena arena; /* Holds this struct too. */
    uint64_t peer;      /* The peer on whose behalf the read is made, or 0. */
    /* Runs on the store's thread. */
    bool (*read)(struct store_read *store_read, struct store *store, struct error *err);
    /* Runs on the loop, if the read went well and the peer is still there. Returns true to have the read made
     * again, after the next commit. */
    bool (*use)(struct store_read *store_read, struct peer *peer);
    /* May be NULL. Runs on the loop, with the changes of the commit that the read would follow. Returns true
     * if nothing is left to read; `use` then runs before the core hears of anything else. */
    bool (*on_commit)(struct store_read *store_read, const struct core *core, const struct changes *changes);
    void (*release)(struct store_read *store_read); /* May be NULL. Frees what is not in the arena. */
    bool failed;
    struct error err;
};

typedef VECTOR(struct store_read *) store_read_vector;

#define PARTLY_DONE_TEXT "the command may have been carried out for some of its jobs; `squeue` shows which"

/* The messages that a commit holds back for one peer. */
struct outbox {
    uint64_t peer;
    struct buffer frames;
    /* Cancellations are sent even if the commit fails, since the cancelled job may be what fills the disk. */
    struct buffer stops;
    bool lacks_launch;           /* A launch was left out, because its script could not be read. */
    bool follows_earlier_slices; /* The reply is to a command of which earlier commits hold a part. */
};

struct commit {
    struct batch batch;
    bool is_probe; /* The batch tests whether a failing store can be written again. */
    VECTOR(struct outbox) outboxes;
    struct map outbox_indices; /* From a peer's id to the index of its outbox. */
    store_read_vector store_reads;
};

struct batch *open_commit_batch(struct controller *controller);
/* Sends the message once the open commit is on disk. To answer a request, use reply.h instead. */
void open_commit_send(struct controller *controller, uint64_t peer, enum message_kind kind, const void *body);
/* Returns `size` zeroed bytes that begin with a struct store_read. The caller sets `read` and `use`. */
struct store_read *open_commit_add_read(struct controller *controller, uint64_t peer, size_t size);
/* Adds a read for the peer. `type` must have a struct store_read as its first member. */
#define store_read_new(type, peer) \
    ((type *)open_commit_add_read((peer)->controller, (peer)->id, sizeof(type)))
size_t open_commit_read_count(const struct controller *controller);

/* The rest is for commits.c. */

/* Opens a new commit, and returns the one that was open, or NULL the first time. */
struct commit *open_commit_take(struct controller *controller);
/* Adds the outbox if the commit has none for that peer. */
struct outbox *commit_outbox(struct commit *commit, uint64_t peer);
void commit_free(struct commit *commit);
void store_read_free(struct store_read *store_read);
