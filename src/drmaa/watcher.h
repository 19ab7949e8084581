/* watcher.h: keeps a session's watch list up to date. A thread of the watcher's own subscribes to the
 * cluster's events, whose cursor outlasts a restart of the controller. So any number of waiting threads cost
 * one connection, and no wait outlasts its timeout. */
#pragma once

#include "client/client.h"
#include "drmaa/watch_list.h"

#include <pthread.h>

struct watcher {
    pthread_mutex_t lock;   /* This guards the other members. */
    pthread_cond_t changed; /* The watcher broadcasts this, which uses CLOCK_MONOTONIC, after each change. */
    struct watch_list jobs;
    /* How often the cluster could not be followed for a reason that waiting will not cure, and the last
     * reason. */
    uint64_t failures;
    struct error failure;
    bool is_stopped;

    const struct client *cluster; /* The thread opens its own clients beside this one. */
    bool has_thread;
    pthread_t thread;
    int wake_fd;
};

void watcher_init(struct watcher *watcher, const struct client *cluster);
/* Ends the thread, and wakes whoever waits. The caller must not hold the lock. */
void watcher_stop(struct watcher *watcher);
void watcher_free(struct watcher *watcher);
/* Starts the thread, or makes it look at the watch list again. The caller holds the lock. */
void watcher_wake(struct watcher *watcher);
/* In the child of a fork, forgets the threads that the child does not have. */
void watcher_reset_after_fork(struct watcher *watcher);
/* Lists every attempt of the filter's jobs, and notes their ends. The caller must not hold the lock. */
bool watcher_look_up(struct watcher *watcher, struct client *client, const struct job_filter *filter,
                     struct arena *arena, job_vector *jobs, struct error *err);
