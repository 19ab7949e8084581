/* qsub_slots.h: counts a job's CPUs as slots, as Grid Engine and PBS do. */
#pragma once

#include "model/job.h"

enum {
    QSUB_MAX_RANKS_PER_CPU = 16
};

/* Returns the CPUs that the job asked for on the node. The node allocation may have more, because of rounding
 * up to whole cores or nodes. */
uint32_t qsub_alloc_slots(const struct job *job, const struct node_alloc *alloc);
/* Returns the job's slots on all of its nodes, or before it starts, the slots that it asks for. */
uint32_t qsub_slot_count(const struct job *job);
/* Appends the text of PE_HOSTFILE or PBS_NODEFILE. The job must come from qsub, and must have started. */
void qsub_format_hosts(const struct job *job, struct buffer *out);
