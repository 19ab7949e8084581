/* rank_states.h: tracks which of a node's ranks are in the MPI world, and whether the world can still finish.
 * This module does no I/O. */
#pragma once

#include "base/number.h"
#include "base/vector.h"

struct rank_state {
    uint32_t rank;
    bool has_joined, is_inside; /* A rank is inside from MPI_Init to MPI_Finalize. */
    struct maybe wait_status;   /* Set once the rank has exited. */
};

struct rank_states {
    VECTOR(struct rank_state) states; /* Sorted by rank. */
    uint64_t fences_entered;
    uint64_t fence_awaited; /* The latest fence in which another node has said that it is waiting. */
};

struct pmi_verdict {
    int exit_code; /* Never 0. */
    char reason[160];
};

struct rank_states rank_states_make(struct arena *arena, const u32_vector *ranks);
/* Returns NULL if the rank runs on another node. */
struct rank_state *rank_states_find(const struct rank_states *rank_states, uint32_t rank);
/* Whether some rank would wait for ever for a rank that has exited. */
bool rank_states_cannot_finish(const struct rank_states *rank_states, struct pmi_verdict *verdict);
