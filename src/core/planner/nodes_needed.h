/* nodes_needed.h: works out which nodes the waiting jobs would use if the pools' nodes were all present.
 *
 * The search places the jobs in their order by the planner's own rules, and then undoes every placement. */
#pragma once

#include "core/planner/planner.h"

/* A source is the absent nodes of one pool. */
struct source {
    host_vector coming; /* These nodes have already been ordered. */
    host_vector vacant; /* These nodes could be ordered. */
    const struct node_pool *pool;
    /* The rest is only for a pool whose pilots may have several nodes. */
    host_vector up;
    host_vector arriving;   /* These nodes of `coming` belong to a pilot that has begun to run. */
    host_vector alone;      /* These nodes of `coming` each wait in a pilot of their own. */
    uint32_t refused_nodes; /* If this is not 0, the outer scheduler has just refused a pilot of this size. */
};

struct nodes_needed_question {
    VECTOR(struct source) sources; /* A later source is used only for what the earlier sources cannot give. */
    /* Returns how many more tasks of the entry's array may run, or UINT32_MAX if the array has no
     * throttle. */
    uint32_t (*throttle_left)(const struct queue_entry *entry);
    int64_t now_ms;
};

struct nodes_needed {
    host_set *wanted; /* The nodes, whether present or absent, on which a waiting job would start. */
    /* This is indexed by a host's place. Vacant nodes with the same number, other than 0, are to be ordered
     * as one pilot. */
    uint32_t *groups;
};

struct nodes_needed nodes_needed_find(struct planner *planner, const struct nodes_needed_question *question,
                                      struct arena *arena);
/* Returns whether a pool has an absent node that could run part of the job. */
bool nodes_needed_could_supply(const struct demand *demand);
