/* placement.h: chooses the nodes for a demand, and the amounts on each node. Nothing here allocates any
 * resource. */
#pragma once

#include "core/planner/capacity.h"

struct placed_node {
    struct host *host;
    uint32_t tasks;
    struct amounts amounts;
};

/* The nodes of a placement are sorted by name. */
struct placement {
    struct placed_node *items;
    size_t count, capacity;
};

/* Finds nodes that together cover the demand. Returns false if there are none. `basis` and `window` are as
 * for capacity_for. */
bool placement_find(struct arena *arena, const struct demand *demand, enum capacity_basis basis,
                    const struct window *window, struct placement *placement);
struct amounts placement_total(const struct placement *placement);
/* Makes the node allocation for a placed node, and picks its devices from those that are free now. */
struct node_alloc placement_alloc(struct arena *arena, const struct demand *demand,
                                  const struct placed_node *placed);
/* Works like placement_alloc, on any basis. Devices are picked only if the basis counts present use. */
struct node_alloc placement_alloc_in(struct arena *arena, const struct demand *demand,
                                     const struct placed_node *placed, enum capacity_basis basis,
                                     const struct window *window);
/* On every node that could serve the demand, keeps what the demand needs from jobs with no time limit, for
 * this round. A job that is likely to end by `from_ms` may still use those resources. */
void placement_keep_back(const struct demand *demand, const struct window *window, int64_t from_ms);

/* Returns whether the host, if it were idle, could be one of the demand's nodes. */
bool placement_suits(const struct demand *demand, struct host *host);
/* This is capacity_for without a window. */
struct amounts placement_capacity(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis);
/* Returns what the demand needs on each node if it is spread evenly over `nodes` nodes. `host` may be
 * NULL. */
struct amounts placement_even_amounts(const struct demand *demand, const struct host *host, uint32_t nodes);
/* Returns how much memory must be free on the host before a job that reserves none may start there. */
uint64_t placement_starting_memory(const struct demand *demand, const struct host *host);
