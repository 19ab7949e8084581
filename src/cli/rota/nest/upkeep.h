/* upkeep.h: keeps a running nest from wasting its allocation, and counts what the nest held and used. */
#pragma once

#include "base/map.h"
#include "cli/rota/nest/internal.h"

struct upkeep {
    const struct nest *nest;
    struct arena *arena;
    int64_t start_ms;
    int64_t next_ms; /* When the next round is due, on the steady clock. */
    /* The sums over the nodes that joined. */
    uint64_t nodes, cpus, gpus, memory_mib;
    struct map busy_at_ms; /* When each node that is still held last had work, or might have got some. */
    bool cannot_shrink;
    int64_t given_back_ms; /* How long the nodes that were given back had been held, in all. */
    uint64_t nodes_given_back;
};

/* Call this when every node has joined. */
void upkeep_begin(struct upkeep *upkeep, const node_vector *nodes);
/* Call this about once a second. */
void upkeep_tend(struct upkeep *upkeep);
/* Prints the node-hours that were held and used, and frees the upkeep. The controller must still run. */
void upkeep_end(struct upkeep *upkeep);
