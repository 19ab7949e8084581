/* spare_group.h: keeps a job's empty cgroup after the job's end, so that the report of that end need not wait
 * for the group's removal.
 *
 * A small job's group may pass to the shepherd's next job, because making and removing a group costs about a
 * third as much as running a shell. Only a group of v1 can, since v2 cannot rename a group for its new job.
 */
#pragma once

#include "model/usage.h"
#include "node/confine/cgroup.h"

/* A zeroed struct holds no group. Anyone may remove a spare group at any time. */
struct spare_group {
    char *path;
    int fd;
    uint64_t limit_bytes;
    bool is_reusable;
};

/* Takes over the group of a job whose processes are gone, if that is the job's only group. Otherwise this
 * function returns false, and the caller must remove the job's groups. */
bool spare_group_keep(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes,
                      const struct usage *usage);
/* Gives the spare group the path in `group`, and resets its peak. Returns false if the job needs a new
 * group. */
bool spare_group_take(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes);
void spare_group_remove(struct spare_group *spare);
void spare_group_remove_unless_reusable(struct spare_group *spare);
