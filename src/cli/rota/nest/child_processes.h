/* children.h: starting and outliving processes, for commands that have no event loop. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

/* From now on signals are only taken by children_await. */
void children_hold_signals(void);
/* The next signal: SIGCHLD, or one that asks this process to go. 0 if the time passes first. */
int children_await(int64_t timeout_ms);

/* Where a child reads and writes, if not as this process does. A negative input gives it nothing to read. */
struct child_streams {
    int input_fd, output_fd;
};

/* Looks for the program on this process's PATH. `streams` may be NULL. 0 if it cannot be started, with the
 * cause in errno too. */
pid_t children_start(string_vector words, string_vector environment, const struct child_streams *streams,
                     struct error *err);
/* Whether it has ended, in which case *pid becomes 0, and *status, unless NULL, what a shell would say. */
bool children_reap(pid_t *pid, int *status);
/* Waits this long for it to end, and then kills it. Gives its status. */
int children_await_end(pid_t *pid, int64_t timeout_ms);
/* What a program prints, or NULL if it fails. */
const char *children_ask(struct arena *arena, string_vector words);
void children_remove_tree(const char *path);

/* This process's variables, but for those that start with one of the comma-separated `prefixes`. */
string_vector children_environment(struct arena *arena, const char *prefixes);

#define WORDS(...) \
    ((string_vector){ (const char *[]){ __VA_ARGS__ }, COUNT_OF(((const char *[]){ __VA_ARGS__ })), 0 })

/* A supervisor is a process that sets something up, and takes it down again when it gets SIGTERM. It gets
 * that also when its starter dies, and is in a session of its own, so that it outlives a kill of the
 * starter's group. Its body reports on *ready_fd, as in os/daemon.h, or returns false without having done so.
 */
typedef bool supervisor_body(void *context, int *ready_fd, struct error *err);
pid_t supervisor_start(supervisor_body *body, void *context, struct error *err); /* 0 on failure. */
/* Waits for it, unless it is 0. Gives its status. */
int supervisor_stop(pid_t *supervisor);
