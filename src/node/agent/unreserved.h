/* unreserved.h: divides a node's unreserved memory among the jobs that reserve none. This module does no
 * I/O. */
#pragma once

#include "wire/confine_messages.h"

typedef VECTOR(struct confine_claim *) claim_vector;

struct unreserved_limit {
    struct confine_claim *claim;
    struct memory_limit limit;
};

typedef VECTOR(struct unreserved_limit) unreserved_limit_vector;

/* Returns the limit of each job that reserves no memory. Any one such job may use all of the unreserved
 * memory. Where the jobs together use more than that, the largest are limited to what the others leave. */
unreserved_limit_vector unreserved_divide(struct arena *arena, const claim_vector *claims,
                                          uint64_t node_bytes);
