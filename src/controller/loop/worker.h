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
    void (*run)(struct work_item *work); /* On a worker's thread. It must touch nothing that the loop does. */
    void (*finish)(struct work_item *work); /* Afterwards, on the loop. It may free the work item. */
    uint32_t uid;                           /* Whose turn it takes. */
    bool begun;                             /* The worker's own. */
};

/* Runs one work item at a time. */
struct worker *worker_new(struct event_base *base);
/* Runs up to `threads` work items at a time, and up to `per_user` of them for one user. */
struct worker *worker_new_shared(struct event_base *base, size_t threads, size_t per_user);
void worker_submit(struct worker *worker, struct work_item *work);
/* Takes back a work item, which is then neither run nor finished. False if it has begun. */
bool worker_cancel(struct worker *worker, struct work_item *work);
/* The work items that have been submitted and not yet finished. */
size_t worker_backlog(const struct worker *worker);
size_t worker_backlog_of(const struct worker *worker, uint32_t uid);
/* First runs and finishes what was submitted. Accepts NULL. */
void worker_free(struct worker *worker);
