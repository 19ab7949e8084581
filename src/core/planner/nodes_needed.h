/* nodes_needed.h: which nodes the waiting jobs could use, if those that can be had were there.
 *
 * It placed nodes the jobs in their order by the planner's own rules, and then takes them all off again. */
#pragma once

#include "core/planner/planner.h"

/* Nodes that are not there. */
struct source {
    host_vector coming; /* They are on their way already. */
    host_vector vacant; /* They could be asked for. */
    int64_t lifetime_s;
};

struct nodes_needed_question {
    VECTOR(struct source) sources; /* A later one is drawn on only for what the earlier ones cannot give. */
    /* How many more tasks of the queue entry's array may run. UINT32_MAX where there is no such limit. */
    uint32_t (*throttle_room)(const struct queue_entry *entry);
    int64_t now_ms;
};

/* The nodes, present or not, on which a waiting job would start. */
const host_set *nodes_needed_find(struct planner *planner, const struct nodes_needed_question *question,
                                  struct arena *arena);
/* Whether a pool has a node off that could take part in the job. */
bool nodes_needed_could_supply(const struct demand *demand);
/* Whether a node that lasts so long is of any use to the job. */
bool nodes_needed_lifetime_suffices(int64_t lifetime_s, int64_t least_time_s);
