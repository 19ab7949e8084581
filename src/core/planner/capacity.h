/* capacity.h: works out how much one node could give a job, now or later. */
#pragma once

#include "core/planner/demand.h"

/* Which of a node's resources count as available. Code compares these values, so their order matters: from
 * CAPACITY_USABLE on, the node must be up, and from CAPACITY_FREE on, its present use counts. */
enum capacity_basis {
    CAPACITY_CONFIGURED, /* Everything that the node has, even if it is down. */
    CAPACITY_USABLE,     /* Everything that the node has, if it is up. */
    CAPACITY_LATER,      /* What the timeline leaves free throughout the window. */
    CAPACITY_FREE,       /* What is free now. */
    CAPACITY_UNCLAIMED,  /* What is free now, and is not set aside for another job within the window. */
};

/* A window says whose job would run, and when. */
struct window {
    uint32_t uid;
    struct span span;
    int64_t likely_until_ms; /* When a job with no time limit is likely to have ended. */
    enum timeline_kind kind;
    uint64_t round; /* Resources that were kept back in this round are unavailable. 0 ignores them. */
    bool timeless;  /* Reservations and the nodes' end times are ignored. */
    const struct host *only; /* If this is not NULL, no other host is considered. */
    uint64_t *work;          /* This counter grows with each node that is examined. */
    struct ranking
        *ranking; /* If this is not NULL, a job that starts now gets the best nodes, not the first. */
    uint32_t
        max_switches; /* The most leaf switches that the job accepts at this time, or 0 for any number. */
};

/* Subtracts, but stops at 0. */
static inline uint64_t amount_less(uint64_t amount, uint64_t used)
{
    return amount - MIN(amount, used);
}

/* Returns the most that the host's timeline for the track has taken within the window, if the basis counts
 * that. */
static inline uint64_t capacity_planned(const struct host *host, size_t track, enum capacity_basis basis,
                                        const struct window *window)
{
    bool counts = basis == CAPACITY_LATER || (basis == CAPACITY_UNCLAIMED && host->claims);
    return window && counts ? timeline_peak(&host->timelines[window->kind][track], window->span) : 0;
}

/* Returns what the host could give the demand, or all zeros if the job cannot run there. `window` may be NULL
 * unless the basis is CAPACITY_LATER or CAPACITY_UNCLAIMED. Without a window, the node's owner, reservations
 * and end time are ignored. */
struct amounts capacity_for(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                            const struct window *window);
/* Returns what is free on the host now. Unlike capacity_for, this function reports each resource even when
 * another has run out, so that an explanation can name only those that are short. */
struct amounts capacity_free_amounts(const struct demand *demand, const struct host *host);
uint64_t capacity_of_gres(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                          const struct window *window);
/* Returns whether the host has the demand's share of a GPU, and its generic resources other than whole GPUs.
 */
bool capacity_has_gres(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                       const struct window *window);
/* Adds this many whole GPUs to the node allocation, and the demand's share and other generic resources, under
 * the types that the host has. */
void capacity_pick(struct arena *arena, const struct demand *demand, const struct host *host, uint64_t gpus,
                   enum capacity_basis basis, const struct window *window, struct node_alloc *alloc);
/* Returns the reservation that keeps the job off the host within the span, or NULL. */
const struct reserved *capacity_reserved_by(const struct demand *demand, const struct host *host,
                                            struct span span);
