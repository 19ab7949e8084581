/* spare_group.h: passes the memory cgroup of a small job on to the shepherd's next job, because making and
 * removing a group costs about a third as much as running a shell. Only a group of v1 can be passed on, since
 * v2 cannot rename a group for its new job. */
#pragma once

#include "model/usage.h"
#include "node/confine/cgroup.h"

/* A zeroed struct holds no group. Anyone may remove a spare group at any time. */
struct spare_group {
    char *path;
    int fd;
    uint64_t limit_bytes;
};

/* Takes over the group of a job that has ended, if that is the job's only group and the job left little
 * trace in it. Otherwise this function returns false, and the caller must remove the job's groups. */
bool spare_group_keep(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes,
                      const struct usage *usage);
/* Gives the spare group the path in `group`, and resets its peak. Returns false if the job needs a new
 * group. */
bool spare_group_take(struct spare_group *spare, struct cgroup *group, uint64_t limit_bytes);
void spare_group_remove(struct spare_group *spare);
