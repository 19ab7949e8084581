/* child_processes.h: starts child processes and waits for them and for signals, in commands that have no
 * event loop. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

/* Blocks SIGCHLD and the signals that ask a process to stop, so that only children_await receives them. */
void children_hold_signals(void);
/* Returns the next signal, which is SIGCHLD or a request to stop. Returns 0 if the timeout passes first. */
int children_await(int64_t timeout_ms);

/* The descriptors on which a child reads and writes, in place of this process's. A negative input gives
 * the child nothing to read. */
struct child_streams {
    int input_fd, output_fd;
};

/* Starts a program, which is looked for on this process's PATH. `streams` may be NULL. Returns 0 if the
 * program cannot be started, and leaves the cause in errno too. */
pid_t children_start(string_vector words, string_vector environment, const struct child_streams *streams,
                     struct error *err);
/* Returns whether the child has ended. If it has, *pid becomes 0, and *status is set as a shell would set
 * $?. `status` may be NULL. */
bool children_reap(pid_t *pid, int *status);
/* Waits for the child to end, and kills the child after `timeout_ms`. Returns the child's status. */
int children_await_end(pid_t *pid, int64_t timeout_ms);
/* Runs a program, and returns what it printed, or NULL if the program failed. */
const char *children_ask(struct arena *arena, string_vector words);
void children_remove_tree(const char *path);

/* Returns this process's variables, except those that start with one of the comma-separated `prefixes`. */
string_vector children_environment(struct arena *arena, const char *prefixes);

#define WORDS(...) \
    ((string_vector){ (const char *[]){ __VA_ARGS__ }, COUNT_OF(((const char *[]){ __VA_ARGS__ })), 0 })

/* A supervisor is a forked process that sets something up, and takes it down again on SIGTERM. The
 * supervisor also gets SIGTERM when its parent dies. It has a session of its own, so that it survives when
 * its parent's process group is killed. The body reports its start on *ready_fd, as os/daemon.h describes,
 * or returns false without reporting. */
typedef bool supervisor_body(void *context, int *ready_fd, struct error *err);
pid_t supervisor_start(supervisor_body *body, void *context, struct error *err); /* Returns 0 on failure. */
/* Sends SIGTERM to the supervisor, waits for it, and returns its status. Does nothing if *supervisor is 0. */
int supervisor_stop(pid_t *supervisor);
