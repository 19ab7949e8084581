/* leases.h: until when each node's jobs may still be making progress, as far as the controller can know.
 *
 * Times are on any clock that never runs ahead of the nodes' own, which rules out the wall clock. The leases
 * are apart from the rest of the core because they are never stored. A zeroed table is empty. */
#pragma once

#include "base/heap.h"
#include "base/map.h"

struct leases {
    struct map by_node;
    struct heap by_end;
};

/* A lease is never shortened. A length of 0 never runs out. */
void leases_renew(struct leases *leases, const char *node, int64_t now_ms, uint32_t length_s);
/* Removes a lease that has run out and gives its node, or NULL. Tell the core with core_node_lost. */
const char *leases_take_expired(struct leases *leases, int64_t now_ms, struct arena *arena);
void leases_free(struct leases *leases);
