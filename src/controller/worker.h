/* worker.h: threads for work that may block, so that the event loop never does.
 *
 * One user's tasks begin in order, and users take turns. */
#pragma once

#include "base/list.h"

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct worker;

struct task {
    struct list_link link;
    void (*run)(struct task *task);    /* On a worker's thread. It must touch nothing that the loop does. */
    void (*finish)(struct task *task); /* Afterwards, on the loop. It may free the task. */
    uint32_t uid;                      /* Whose turn it takes. */
    bool begun;                        /* The worker's own. */
};

/* Runs one task at a time. */
struct worker *worker_new(struct event_base *base);
/* Runs up to `threads` tasks at a time, and up to `per_user` of them for one user. */
struct worker *worker_new_shared(struct event_base *base, size_t threads, size_t per_user);
void worker_submit(struct worker *worker, struct task *task);
/* Takes back a task, which is then neither run nor finished. False if it has begun. */
bool worker_cancel(struct worker *worker, struct task *task);
/* The tasks that have been submitted and not yet finished. */
size_t worker_backlog(const struct worker *worker);
size_t worker_backlog_of(const struct worker *worker, uint32_t uid);
/* First runs and finishes what was submitted. Accepts NULL. */
void worker_free(struct worker *worker);
