/* folded_allocs.h: a short form of a job's node allocations, for the launches of a wide job.
 *
 * Every node needs the whole list, for the job's variables and host file, and to describe the job after a
 * restore. The names are therefore folded as in SLURM_JOB_NODELIST, and allocations that differ only in their
 * node are listed once. */
#pragma once

#include "model/job.h"

struct folded_allocs {
    const char *nodes; /* A host list. */
    /* The distinct allocations. They have no node, and no UUIDs of GPUs. */
    VECTOR(struct node_alloc) kinds;
    /* For each stretch of neighbours of one kind, these hold the kind's index and the number of nodes. */
    u32_vector stretch_kinds, stretch_lengths;
};

/* The result borrows from the allocation. */
struct folded_allocs folded_allocs_of(struct arena *arena, const struct allocation *allocation);
/* Replaces the one node allocation of `allocation` with the whole list, in which it takes the place `index`.
 * Returns false if the arguments do not agree with each other. */
bool folded_allocs_unfold(struct arena *arena, const struct folded_allocs *folded, uint32_t index,
                          struct allocation *allocation);

extern const struct record_type folded_allocs_type;
