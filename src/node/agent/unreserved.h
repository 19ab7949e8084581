/* unreserved.h: dividing a node's unreserved memory among the jobs that reserve none. No I/O. */
#pragma once

#include "wire/confine_messages.h"

typedef VECTOR(struct confine_claim *) claim_vector;

struct unreserved_limit {
    struct confine_claim *claim;
    struct memory_limit limit;
};

typedef VECTOR(struct unreserved_limit) unreserved_limit_vector;

/* The limit of each job that reserves none. Any one may use all that is unreserved, but where they use more
 * than that together, the largest are limited to what the others leave. */
unreserved_limit_vector unreserved_divide(struct arena *arena, const claim_vector *claims,
                                          uint64_t node_bytes);
