/* placement.h: choosing nodes for a demand, and what it gets on each. Nothing here takes anything. */
#pragma once

#include "core/planner/room.h"

struct seat {
    struct host *host;
    uint32_t tasks;
    struct need need;
};

/* In the order of the nodes' names. */
struct placement {
    struct seat *items;
    size_t count, capacity;
};

/* `window` is as for room_for. */
bool placement_find(struct arena *arena, const struct demand *demand, enum room room,
                    const struct window *window, struct placement *placement);
struct need placement_total(const struct placement *placement);
/* Picks the very devices for a seat, from those that are free. */
struct node_alloc placement_alloc(struct arena *arena, const struct demand *demand, const struct seat *seat);
/* The same in any room. Devices are named only in those of the present. */
struct node_alloc placement_alloc_in(struct arena *arena, const struct demand *demand,
                                     const struct seat *seat, enum room room, const struct window *window);
/* On every node that could serve the demand, keeps what it needs from jobs with no limit, for this round.
 * Those that are likely to end by `from_ms` may have it. */
void placement_keep_back(const struct demand *demand, const struct window *window, int64_t from_ms);

struct need placement_room(const struct demand *demand, const struct host *host, enum room room);
/* What each node would give if the demand were spread evenly over that many. `host` may be NULL. */
struct need placement_even_need(const struct demand *demand, const struct host *host, uint32_t nodes);
/* The memory that must be left on the host for a job that reserves none to start there. */
uint64_t placement_starting_memory(const struct demand *demand, const struct host *host);
