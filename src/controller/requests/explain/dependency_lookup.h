/* dependency_lookup.h: finding the jobs that a job's dependencies name, among the live jobs and those read so
 * far. */
#pragma once

#include "controller/loop/peer.h"

/* An ended job that has to be read from the store. */
struct dependency_query {
    struct job_ref ref;
    uint32_t states; /* The states that are wanted, as a set of JOB_STATE_BIT. */
};

typedef VECTOR(struct dependency_query) dependency_query_vector;

struct dependency_lookup {
    struct core *core;
    struct arena *arena;
    const job_vector *ended;
    dependency_query_vector missing; /* The jobs that were looked for in `ended`, and not found. */
    const struct peer *viewer; /* If this is set, the jobs that are hidden from this peer are not found. */
};

/* The function for a job_finder whose context is a struct dependency_lookup. */
const struct job *dependency_lookup_find(void *context, const struct job *waiter,
                                         const struct condition *condition);
