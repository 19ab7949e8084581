/* placement.h: choosing nodes for a demand, and what it gets on each. Nothing here takes anything. */
#pragma once

#include "core/planner/demand.h"

/* Which resources a placement may count on. Each is part of the one before. */
enum room {
    ROOM_CONFIGURED, /* All of every node. */
    ROOM_USABLE,     /* All of the nodes that are up. */
    ROOM_FREE,       /* What is free on them. */
    ROOM_UNCLAIMED,  /* What is free and not kept back for a job further ahead. */
};

struct need {
    uint64_t cpus, memory_bytes, gpus;
};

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

/* `pass` matters only to ROOM_UNCLAIMED. */
bool placement_find(struct arena *arena, const struct demand *demand, enum room room, uint64_t pass,
                    struct placement *placement);
/* Picks the very devices for a seat, from those that are free. */
struct share placement_share(struct arena *arena, const struct demand *demand, const struct seat *seat);
/* Keeps what the demand is waiting for from the jobs behind it, for the rest of this pass. */
void placement_keep_back(const struct demand *demand, uint64_t pass);

struct need placement_room(const struct demand *demand, const struct host *host, enum room room);
/* What each node would give if the demand were spread evenly over that many. `host` may be NULL. */
struct need placement_even_need(const struct demand *demand, const struct host *host, uint32_t nodes);
