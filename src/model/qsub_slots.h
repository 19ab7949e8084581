/* qsub_slots.h: a job's CPUs as Grid Engine and PBS count them. */
#pragma once

#include "model/job.h"

enum {
    QSUB_MAX_RANKS_PER_CPU = 16
};

/* The CPUs asked for, which whole nodes or whole cores may have rounded up in the share itself. */
uint32_t qsub_alloc_slots(const struct job *job, const struct node_alloc *alloc);
/* On all of its nodes. Before it starts, what it asks for. */
uint32_t qsub_slot_count(const struct job *job);
/* The text of PE_HOSTFILE or PBS_NODEFILE, for a job from qsub that has started. */
void qsub_format_hosts(const struct job *job, struct buffer *out);
