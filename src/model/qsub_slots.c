#include "model/qsub_slots.h"

uint32_t qsub_alloc_slots(const struct job *job, const struct node_alloc *alloc)
{
    if (!job->spec->qsub)
        return alloc->cpus;
    return MAX(alloc->tasks, 1) * MAX(job->spec->resources.cpus_per_task, 1);
}

uint32_t qsub_slot_count(const struct job *job)
{
    if (!job->allocation)
        return job_cpu_count(job);
    uint32_t slots = 0;
    vector_each (alloc, &job->allocation->node_allocs)
        slots += qsub_alloc_slots(job, alloc);
    return slots;
}

void qsub_format_hosts(const struct job *job, struct buffer *out)
{
    const struct qsub_spec *qsub = job->spec->qsub;
    vector_each (alloc, &job->allocation->node_allocs) {
        uint32_t slots = qsub_alloc_slots(job, alloc);
        if (qsub->dialect != DIALECT_PBS) {
            buffer_printf(out, "%s %u %s@%s UNDEFINED\n", alloc->node, slots, job_partition(job),
                          alloc->node);
            continue;
        }
        /* A job may have more ranks than CPUs, but the count comes from a user, so it is capped. */
        uint64_t ranks = (uint64_t)MAX(alloc->tasks, 1) * MAX(qsub->ranks_per_task, 1);
        for (uint64_t i = 0; i < MIN(ranks, (uint64_t)slots * QSUB_MAX_RANKS_PER_CPU); i++)
            buffer_printf(out, "%s\n", alloc->node);
    }
}
