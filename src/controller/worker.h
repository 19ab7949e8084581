/* worker.h: a thread for work that may block, so that the event loop never does. Tasks run in order. */
#pragma once

#include "base/list.h"

struct event_base;
struct worker;

struct task {
    struct list_link link;
    void (*run)(struct task *task);    /* On the worker's thread. It must touch nothing that the loop does. */
    void (*finish)(struct task *task); /* Afterwards, on the loop. It may free the task. */
};

struct worker *worker_new(struct event_base *base);
void worker_submit(struct worker *worker, struct task *task);
/* The tasks that have been submitted and not yet finished. */
size_t worker_backlog(const struct worker *worker);
/* First runs and finishes what was submitted. Accepts NULL. */
void worker_free(struct worker *worker);
