/* commits.h: writing one commit at a time, and recovering when a commit fails.
 *
 * Nothing leaves the controller before the changes made ahead of it are on disk. Replies and the core's
 * effects wait in the open commit, which takes in everything that happens while the commit before it is being
 * written. */
#pragma once

#include "controller/loop/state.h"

/* How the features learn what becomes of commits. Every hook runs on the loop. */
struct commit_hooks {
    /* The core's changes are about to be written. The hook may complete their effects, and may add writes and
     * replies to the open commit. */
    void (*collected)(struct controller *controller, struct changes *changes);
    /* The changes are on disk, and their messages have been sent. */
    void (*durable)(struct controller *controller, const struct changes *changes);
    /* An effect is on disk, but its node had no agent to send it to. */
    void (*undelivered)(struct controller *controller, const struct effect *effect);
    /* A commit has failed, so memory is ahead of the disk. The hook must load the core and all other stored
     * state again. If it returns false, the controller stops. */
    bool (*lost)(struct controller *controller, struct error *err);
    /* The store can be written again, after a failure or a stall. */
    void (*recovered)(struct controller *controller);
};

void commits_open(struct controller *controller, const struct commit_hooks *hooks);
/* Waits for the commit that is being written, and calls its hooks. Only commits_close may follow. */
void commits_finish(struct controller *controller);
void commits_close(struct controller *controller);

/* Hands the open commit to the store's thread, if that thread is free and the commit is not empty. */
void commits_flush(struct controller *controller);
/* Only the store's thread may use the cache, as the `read` of a store_read does. */
struct item_cache *commits_item_cache(struct controller *controller);
/* Whether no commit is being written. */
bool commits_idle(const struct controller *controller);
/* Has the next commit take the core's changes even if the store is failing. This is for a command that may
 * end the failure, such as the cancellation of the job that fills the disk. */
void commits_write_despite_error(struct controller *controller);
