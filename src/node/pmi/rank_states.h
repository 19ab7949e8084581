/* rank_states.h: which of a node's ranks are in the MPI world, and whether the world can still finish. No
 * I/O. */
#pragma once

#include "base/number.h"
#include "base/vector.h"

struct rank_state {
    uint32_t rank;
    bool has_joined, is_inside; /* It is inside from MPI_Init to MPI_Finalize. */
    struct maybe wait_status;   /* Set once it has exited. */
};

struct rank_states {
    VECTOR(struct rank_state) states; /* By rising rank. */
    uint64_t fences_entered;
    uint64_t fence_awaited; /* The latest in which another node has said that it is held up. */
};

struct pmi_verdict {
    int exit_code; /* Never 0. */
    char reason[160];
};

struct rank_states rank_states_make(struct arena *arena, const u32_vector *ranks);
struct rank_state *rank_states_find(const struct rank_states *rank_states,
                                    uint32_t rank); /* NULL if it is elsewhere. */
/* Whether some rank would wait for ever for one that has exited. */
bool rank_states_cannot_finish(const struct rank_states *rank_states, struct pmi_verdict *verdict);
