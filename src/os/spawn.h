/* spawn.h: the one way to start a program, to wait for a child with a deadline, and to search PATH. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

enum spawn_group {
    SPAWN_SAME_GROUP,
    SPAWN_NEW_GROUP,   /* The child leads a new process group. */
    SPAWN_NEW_SESSION, /* The child leads a new session, and so a new process group too. */
};

/* In every case, the C library's own signals (32 and 33) start with their default actions. */
enum spawn_signals {
    SPAWN_DEFAULT_SIGNALS, /* No signal is blocked or ignored. */
    SPAWN_KEEP_IGNORED,  /* No signal is blocked. Those that the parent ignores stay ignored, as for nohup. */
    SPAWN_BLOCK_SIGNALS, /* Every signal is blocked, and none is ignored. */
};

/* These stand in for a descriptor in SPAWN_FDS. Neither is -1, so that a failed open() fails the spawn. */
enum {
    SPAWN_INHERIT = -2, /* The child has what the parent has under the same number. */
    SPAWN_DEV_NULL = -3,
};

/* Only `words` is needed. A member that is left zero leaves that part of the child as in the parent, except
 * for `signals`. */
struct spawn {
    /* The program and its arguments, ending with NULL. A program with no slash in its name is looked for on
     * the parent's PATH. */
    const char *const *words;
    const char *const *environment; /* NAME=value strings, ending with NULL. */
    const int *fds;                 /* The child gets the parent's descriptor fds[i] as its descriptor i. */
    size_t fd_count;
    bool close_other_fds; /* Closes the descriptors that are neither in `fds` nor standard streams. */
    const char *work_dir;
    enum spawn_group group;
    enum spawn_signals signals;
};

/* Sets `fds` and `fd_count`, as in (struct spawn){ words, SPAWN_FDS(SPAWN_DEV_NULL, log_fd, log_fd) }. */
#define SPAWN_FDS(...) \
    .fds = (const int[]){ __VA_ARGS__ }, .fd_count = sizeof((const int[]){ __VA_ARGS__ }) / sizeof(int)

/* Returns the child's id. On failure it returns -1, leaves the cause in errno, and fills `err` with "cannot
 * start PROGRAM: CAUSE". */
pid_t spawn(const struct spawn *request, struct error *err);

#define SPAWN_NO_TIMEOUT INT64_MAX

/* Waits for any child, whether from spawn() or fork(), and reaps it. Returns false if the child still runs
 * after `timeout_ms`; a timeout of 0 only checks. `status` gets the status as from waitpid, and may be NULL.
 * A child that has been reaped already counts as ended, and leaves `status` unchanged. */
bool spawn_await(pid_t pid, int64_t timeout_ms, int *status);
/* Sends SIGKILL to an unreaped child, and to its process group if it leads one, and then reaps the child.
 * This blocks for as long as the child is stuck in the kernel, as on a dead file system. */
void spawn_kill(pid_t pid, int *status);

/* Returns the folders of this process's PATH, in order, without the empty entries. */
string_vector spawn_path_folders(struct arena *arena);
/* Whether `path` is a regular file that this process may execute. */
bool spawn_is_executable(const char *path);
/* Returns the first FOLDER/name that `accept` accepts, or NULL. NULL `folders` means those of PATH. */
const char *spawn_find(struct arena *arena, const char *name, const string_vector *folders,
                       bool (*accept)(const char *path));
