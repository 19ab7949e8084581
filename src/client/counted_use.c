#include "client/counted_use.h"

#include <unistd.h>

bool job_counts_in_full(const struct job *job)
{
    return !job_has_used_user_node(job) || job->spec->uid == geteuid();
}

const struct job *job_counted_part(struct arena *arena, const struct job *job)
{
    if (job_counts_in_full(job))
        return job;
    const struct job *part = job_site_part(arena, job);
    const struct resource_time *earlier = part->allocation->before_resize;
    return part->allocation->node_allocs.count || (earlier && earlier->cpu_ms) ? part : NULL;
}
