#include "client/counted_use.h"

#include <unistd.h>

bool job_counts_in_full(const struct job *job)
{
    for (size_t i = 0; job->run && i < job->run->node_allocs.count; i++) {
        if (job->run->node_allocs.items[i].on_user_node)
            return job->spec->uid == geteuid();
    }
    return true;
}

const struct job *job_counted_part(struct arena *arena, const struct job *job)
{
    if (job_counts_in_full(job))
        return job;
    /* What was measured, or held before a resize, is not kept for each node, so it goes too. */
    struct allocation *run = arena_new(arena, struct allocation);
    *run = (struct allocation){ .partition = job->run->partition,
                                .start_ms = job->run->start_ms,
                                .suspended_ms = job->run->suspended_ms,
                                .suspended_since_ms = job->run->suspended_since_ms };
    vector_each (alloc, &job->run->node_allocs) {
        if (!alloc->on_user_node)
            arena_push(arena, &run->node_allocs, *alloc);
    }
    struct job *part = arena_copy(arena, job, sizeof *job);
    part->run = run;
    part->node_count = (uint32_t)run->node_allocs.count;
    return run->node_allocs.count ? part : NULL;
}
