/* vfork.h: starts a program without copying the caller's pages, which are most of what a fork costs.
 *
 * The child runs in the caller's memory, and the caller sleeps until the child has executed the program. A
 * timer kills a child that a file server holds up, or that its user has stopped. But some file systems, such
 * as FUSE, keep even a killed process until they answer, and the caller then sleeps for as long. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

struct vfork_plan {
    /* This function runs in the child, which may be killed at any moment. So it must not allocate, take a
     * lock, or change anything that the caller will read. It must be safe to do its work again. */
    bool (*prepare)(const void *context);
    const void *context;
    /* The program and its interpreter must be on a local disk, because a slow exec kills the child. */
    const char *const *words, *const *environment;
};

/* Returns the child, which is in the v2 cgroup `cgroup_fd` unless that is -1, and has no signal blocked.
 * Any other result means that the program has not run and no child is left, so start it with a fork.
 * Returns -1 at once if the system lacks the means. Returns 0 if `prepare` failed or was slow, or if the exec
 * failed. Any amount of time may have passed by then. */
pid_t vfork_exec(const struct vfork_plan *plan, int cgroup_fd);

/* These two functions are for `prepare`. */
bool vfork_close_from(int first_fd);
bool vfork_become(uint32_t uid, uint32_t gid, const u32_vector *groups);

/* Returns a bound on the caller's peak resident size. The kernel counts that peak as the child's too. */
uint64_t vfork_inherited_bytes(void);
