/* user_groups.h: the groups that this host's databases give a user now.
 *
 * A process keeps the groups that it started with, and so does a stored job. Holding them against this is
 * what ends a membership. A lookup may wait on a directory server, so keep it off event loops. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct user_groups {
    uint32_t uid;
    u32_vector gids; /* The primary one first. Empty for a user whom this host does not know. */
    int64_t looked_up_ms;
    uint64_t files_version;
};

/* The caller frees the result. */
struct user_groups user_groups_look_up(uint32_t uid);
/* An answer holds until /etc/passwd or /etc/group changes, and for a minute at most. It asks no server. */
bool user_groups_are_current(const struct user_groups *groups);
void user_groups_free(struct user_groups *groups);
/* Leaves a job the groups that are `listed` or `granted`. A gid that is neither gives way to the first listed
 * one. If none is listed, nothing changes. What `groups` had is not touched. */
void groups_narrow(struct arena *arena, const u32_vector *listed, const u32_vector *granted, uint32_t *gid,
                   u32_vector *groups);
/* True only if the databases answer, and have no such group. */
bool group_is_undefined(uint32_t gid);
