/* user_groups.h: the groups that this host's user and group databases give a user now.
 *
 * A process keeps the groups that it started with, and so does a stored job. Removing a user from a group
 * takes effect because rota compares those old groups with the present ones. A lookup may wait for a
 * directory server, so never do one on an event loop. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

struct user_groups {
    uint32_t uid;
    /* The primary group comes first. The list is empty for a user whom this host does not know. */
    u32_vector gids;
    int64_t looked_up_ms;
    uint64_t files_version;
};

/* The caller frees the result. */
struct user_groups user_groups_look_up(uint32_t uid);
/* Whether the result of a lookup is still valid, which it is until /etc/passwd or /etc/group changes, and for
 * a minute at most. This check asks no server. */
bool user_groups_are_current(const struct user_groups *groups);
void user_groups_free(struct user_groups *groups);
/* Reduces a job's `groups` to those that are in `listed` or `granted`. If *gid is in neither, it becomes the
 * first listed group. If `listed` is empty, nothing changes. `groups` gets a new array, and its old array is
 * not written to. */
void groups_narrow(struct arena *arena, const u32_vector *listed, const u32_vector *granted, uint32_t *gid,
                   u32_vector *groups);
/* Returns true only if the databases answer and have no such group. */
bool group_is_undefined(uint32_t gid);
