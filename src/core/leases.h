/* leases.h: the controller's table of node leases. Until a node's lease runs out, the node's jobs may still
 * be making progress.
 *
 * Times may come from any clock that never runs ahead of the nodes' clocks, which rules out the wall clock.
 * Leases are kept apart from the rest of the core because they are never stored. A zeroed table is empty. */
#pragma once

#include "base/heap.h"
#include "base/map.h"

struct leases {
    struct map by_node;
    struct heap by_end;
};

/* Renews the node's lease, but never shortens it. A lease of length 0 never runs out. */
void leases_renew(struct leases *leases, const char *node, int64_t now_ms, uint32_t length_s);
/* Removes one lease that has run out and returns its node's name, or returns NULL if there is none. The
 * caller passes the name to core_node_lost. */
const char *leases_take_expired(struct leases *leases, int64_t now_ms, struct arena *arena);
void leases_free(struct leases *leases);
