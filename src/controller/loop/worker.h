/* worker.h: threads for work that may block, so that the event loop never does.
 *
 * One user's work items begin in order, and users take turns. */
#pragma once

#include "base/list.h"

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct worker;

struct work_item {
    struct list_link link;
    /* Runs on one of the worker's threads, and must touch nothing that the loop uses. */
    void (*run)(struct work_item *work);
    void (*finish)(struct work_item *work); /* Runs afterwards, on the loop, and may free the work item. */
    uint32_t uid;                           /* The user whose turn the work item takes. */
    bool begun;                             /* Only the worker uses this member. */
};

/* The new worker runs one work item at a time. */
struct worker *worker_new(struct event_base *base);
/* The new worker runs up to `threads` work items at a time, of which up to `per_user` are for one user. */
struct worker *worker_new_shared(struct event_base *base, size_t threads, size_t per_user);
void worker_submit(struct worker *worker, struct work_item *work);
/* Takes back a work item, which is then neither run nor finished. Returns false if the work item has already
 * begun. */
bool worker_cancel(struct worker *worker, struct work_item *work);
/* These two count the work items that have been submitted and not yet finished: all of them, or one user's.
 */
size_t worker_backlog(const struct worker *worker);
size_t worker_backlog_of(const struct worker *worker, uint32_t uid);
/* Runs and finishes every work item that was submitted, and then frees the worker. Accepts NULL. */
void worker_free(struct worker *worker);
