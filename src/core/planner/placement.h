/* placement.h: choosing nodes for a demand, and what it gets on each. Nothing here takes anything. */
#pragma once

#include "core/planner/capacity.h"

struct placed_node {
    struct host *host;
    uint32_t tasks;
    struct amounts amounts;
};

/* In the order of the nodes' names. */
struct placement {
    struct placed_node *items;
    size_t count, capacity;
};

/* `window` is as for capacity_for. */
bool placement_find(struct arena *arena, const struct demand *demand, enum capacity_basis basis,
                    const struct window *window, struct placement *placement);
struct amounts placement_total(const struct placement *placement);
/* Picks the very devices for a placed node, from those that are free. */
struct node_alloc placement_alloc(struct arena *arena, const struct demand *demand,
                                  const struct placed_node *placed);
/* The same in any room. Devices are named only in those of the present. */
struct node_alloc placement_alloc_in(struct arena *arena, const struct demand *demand,
                                     const struct placed_node *placed, enum capacity_basis basis,
                                     const struct window *window);
/* On every node that could serve the demand, keeps what it needs from jobs with no limit, for this round.
 * Those that are likely to end by `from_ms` may have it. */
void placement_keep_back(const struct demand *demand, const struct window *window, int64_t from_ms);

struct amounts placement_capacity(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis);
/* What each node would give if the demand were spread evenly over that many. `host` may be NULL. */
struct amounts placement_even_amounts(const struct demand *demand, const struct host *host, uint32_t nodes);
/* The memory that must be left on the host for a job that reserves none to start there. */
uint64_t placement_starting_memory(const struct demand *demand, const struct host *host);
