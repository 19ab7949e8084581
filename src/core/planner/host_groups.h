/* host_groups.h: sorts the hosts into groups that are equally good for any job, so that placement judges each
 * group once, however many hosts it has. */
#pragma once

#include "core/planner/remainder.h"

struct host_group {
    struct host_group_key {
        struct room room;
        uint32_t kind; /* An index into `kinds`. */
        uint32_t weight;
    } key;
    u32_vector places; /* The places descend, so that the host that jobs get first is cheap to remove. */
    size_t index;

    /* These members cache the room's worth, and what the last need that was judged would cost. */
    uint64_t priced_version;
    double worth;
    struct need judged;
    int64_t cost;
};

/* A zeroed struct is ready for host_groups_update. */
struct host_groups {
    uint64_t generation;
    node_kind_vector kinds;
    VECTOR(struct host_group *) groups; /* A host that has no free CPU is in no group. */
    struct map by_key;
    struct membership {
        uint32_t kind;
        struct host_group *group;
    } * by_place;
};

/* Regroups the hosts whose use has changed, or all of them after a new layout. */
void host_groups_update(struct host_groups *groups, struct inventory *inventory);
/* Returns the key of the group to which the host's present use would assign it. */
struct host_group_key host_groups_key(const struct host_groups *groups, const struct host *host);
void host_groups_free(struct host_groups *groups);
