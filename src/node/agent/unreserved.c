#include "node/agent/unreserved.h"

static int compare_use(const void *left, const void *right)
{
    const struct confine_claim *a = ((const struct unreserved_limit *)left)->claim;
    const struct confine_claim *b = ((const struct unreserved_limit *)right)->claim;
    /* Of two jobs that use the same amount, the newer is cut first, because it has less work to lose. */
    return a->used_memory_bytes != b->used_memory_bytes ? COMPARE(b->used_memory_bytes, a->used_memory_bytes)
                                                        : COMPARE(b->job, a->job);
}

unreserved_limit_vector unreserved_divide(struct arena *arena, const claim_vector *claims,
                                          uint64_t node_bytes)
{
    unreserved_limit_vector limits = { 0 };
    uint64_t unreserved_bytes = node_bytes, used_bytes = 0;
    vector_each (claim, claims) {
        unreserved_bytes -= MIN((*claim)->memory_bytes, unreserved_bytes);
        used_bytes += (*claim)->used_memory_bytes;
        if (!(*claim)->memory_bytes)
            arena_push(arena, &limits, (struct unreserved_limit){ *claim });
    }
    uint64_t excess_bytes = used_bytes - MIN(unreserved_bytes, used_bytes);
    if (excess_bytes)
        vector_sort(&limits, compare_use);
    vector_each (each, &limits) {
        uint64_t own_bytes = each->claim->used_memory_bytes, cut_bytes = MIN(excess_bytes, own_bytes);
        uint64_t bytes = cut_bytes ? own_bytes - cut_bytes : unreserved_bytes;
        excess_bytes -= cut_bytes;
        each->limit = memory_limit_tighter(
            each->claim->memory_cap,
            (struct memory_limit){ MEMORY_LIMIT_UNRESERVED, MAX(bytes, MIN_MEMORY_LIMIT_BYTES) });
    }
    return limits;
}
