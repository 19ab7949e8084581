#include "node/pmi/rank_states.h"

#include <stdio.h>
#include <sys/wait.h>

struct rank_states rank_states_make(struct arena *arena, const u32_vector *ranks)
{
    struct rank_states rank_states = { 0 };
    vector_each (rank, ranks)
        arena_push(arena, &rank_states.states, { .rank = *rank });
    return rank_states;
}

static int compare_with_state(const void *rank, const void *state)
{
    return COMPARE(*(const uint32_t *)rank, ((const struct rank_state *)state)->rank);
}

struct rank_state *rank_states_find(const struct rank_states *rank_states, uint32_t rank)
{
    if (!rank_states->states.count)
        return NULL;
    return bsearch(&rank, rank_states->states.items, rank_states->states.count, sizeof(struct rank_state),
                   compare_with_state);
}

static bool blame(const struct rank_state *state, const char *when, struct pmi_verdict *verdict)
{
    int status = (int)state->wait_status.value;
    bool killed = WIFSIGNALED(status);
    int number = killed ? WTERMSIG(status) : WEXITSTATUS(status);
    verdict->exit_code = killed ? 128 + number : MAX(number, 1);
    snprintf(verdict->reason, sizeof verdict->reason, "rank %u %s %d %s, so the other ranks cannot finish",
             state->rank, killed ? "was killed by signal" : "exited with status", number, when);
    return true;
}

bool rank_states_cannot_finish(const struct rank_states *rank_states, struct pmi_verdict *verdict)
{
    bool fence_is_awaited = rank_states->fence_awaited > rank_states->fences_entered,
         someone_is_inside = false;
    vector_each (state, &rank_states->states) {
        if (state->is_inside && state->wait_status.set)
            return blame(state, "before it called MPI_Finalize", verdict);
        someone_is_inside |= state->is_inside;
    }
    vector_each (state, &rank_states->states) {
        if (!state->wait_status.set)
            continue;
        if (!state->has_joined && (someone_is_inside || fence_is_awaited))
            return blame(state, "without calling MPI_Init", verdict);
        if (fence_is_awaited)
            return blame(state, "while others waited for it", verdict);
    }
    return false;
}
