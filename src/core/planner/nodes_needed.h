/* nodes_needed.h: works out which nodes the waiting jobs would use if the pools' nodes were all present.
 *
 * The search places the jobs in their order by the planner's own rules, and then undoes every placement. */
#pragma once

#include "core/planner/planner.h"

/* A source is the absent nodes of one pool. */
struct source {
    host_vector coming; /* These nodes have already been ordered. */
    host_vector vacant; /* These nodes could be ordered. */
    int64_t lifetime_s;
};

struct nodes_needed_question {
    VECTOR(struct source) sources; /* A later source is used only for what the earlier sources cannot give. */
    /* Returns how many more tasks of the entry's array may run, or UINT32_MAX if the array has no
     * throttle. */
    uint32_t (*throttle_left)(const struct queue_entry *entry);
    int64_t now_ms;
};

/* Returns the nodes, whether present or absent, on which a waiting job would start. */
const host_set *nodes_needed_find(struct planner *planner, const struct nodes_needed_question *question,
                                  struct arena *arena);
/* Returns whether a pool has an absent node that could run part of the job. */
bool nodes_needed_could_supply(const struct demand *demand);
/* Returns whether a node with this lifetime lasts long enough for the job. */
bool nodes_needed_lifetime_suffices(int64_t lifetime_s, int64_t shortest_time_s);
