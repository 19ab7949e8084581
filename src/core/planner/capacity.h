/* capacity.h: how much one node could give a job, now or later. */
#pragma once

#include "core/planner/demand.h"

/* Which resources may be counted on. */
enum capacity_basis {
    CAPACITY_CONFIGURED, /* All of every node. */
    CAPACITY_USABLE,     /* All of the nodes that are up. */
    CAPACITY_LATER,      /* What the timeline leaves of them throughout the window. */
    CAPACITY_FREE,       /* What is free on them now. */
    CAPACITY_UNCLAIMED,  /* What is free, and which no job further ahead will want within the window. */
};

/* Whose job would run, and when. */
struct window {
    uint32_t uid;
    struct span span;
    int64_t likely_until_ms; /* For a job with no limit. */
    enum timeline_kind kind;
    uint64_t round;          /* What was kept back in this round counts. */
    bool timeless;           /* Reservations and the nodes' ends do not count. */
    const struct host *only; /* May be NULL. */
    uint64_t *work;          /* Counts the nodes that are looked at. */
};

static inline uint64_t amount_less(uint64_t amount, uint64_t used)
{
    return amount - MIN(amount, used);
}

/* `window` may be NULL where the room does not speak of it. Then owners, reservations and ends do not count.
 */
struct amounts capacity_for(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                            const struct window *window);
/* Returns what is free on the host now. Unlike capacity_for, this function reports each resource even when
 * another has run out, so that an explanation can name only those that are short. */
struct amounts capacity_free_amounts(const struct demand *demand, const struct host *host);
uint64_t capacity_of_gres(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                          const struct window *window);
/* Adds to the node allocation what `wanted` comes to in the host's own types, and in the present, the very
 * devices. */
void capacity_pick_gres(struct arena *arena, const struct host *host, struct gres wanted,
                        enum capacity_basis basis, const struct window *window, struct node_alloc *alloc);
/* The reservation that keeps the job from the host within the span, or NULL. */
const struct reserved *capacity_reserved_by(const struct demand *demand, const struct host *host,
                                            struct span span);
