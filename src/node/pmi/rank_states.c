#include "node/pmi/rank_states.h"

#include <stdio.h>
#include <sys/wait.h>

struct rank_states rank_states_make(struct arena *arena, const u32_vector *ranks)
{
    struct rank_states rank_states = { 0 };
    vector_each (rank, ranks)
        arena_push(arena, &rank_states.members, { .rank = *rank });
    return rank_states;
}

static int compare_with_member(const void *rank, const void *member)
{
    return COMPARE(*(const uint32_t *)rank, ((const struct pmi_member *)member)->rank);
}

struct pmi_member *rank_states_find(const struct rank_states *rank_states, uint32_t rank)
{
    if (!rank_states->members.count)
        return NULL;
    return bsearch(&rank, rank_states->members.items, rank_states->members.count, sizeof(struct pmi_member),
                   compare_with_member);
}

static bool blame(const struct pmi_member *member, const char *when, struct pmi_verdict *verdict)
{
    int status = (int)member->wait_status.value;
    bool killed = WIFSIGNALED(status);
    int number = killed ? WTERMSIG(status) : WEXITSTATUS(status);
    verdict->exit_code = killed ? 128 + number : MAX(number, 1);
    snprintf(verdict->reason, sizeof verdict->reason, "rank %u %s %d %s, so the other ranks cannot finish",
             member->rank, killed ? "was killed by signal" : "exited with status", number, when);
    return true;
}

bool rank_states_is_doomed(const struct rank_states *rank_states, struct pmi_verdict *verdict)
{
    bool fence_is_awaited = rank_states->fence_awaited > rank_states->fences_entered,
         someone_is_inside = false;
    vector_each (member, &rank_states->members) {
        if (member->is_inside && member->wait_status.set)
            return blame(member, "before it called MPI_Finalize", verdict);
        someone_is_inside |= member->is_inside;
    }
    vector_each (member, &rank_states->members) {
        if (!member->wait_status.set)
            continue;
        if (!member->has_joined && (someone_is_inside || fence_is_awaited))
            return blame(member, "without calling MPI_Init", verdict);
        if (fence_is_awaited)
            return blame(member, "while others waited for it", verdict);
    }
    return false;
}
