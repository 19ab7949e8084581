/* planner.h: which of the jobs that are free to start should go next, and where.
 *
 * Jobs of one shape stand in one queue, and only its head is ever tried, so a pass costs the same for ten
 * jobs as for a million. A head that cannot start keeps back what it is waiting for; jobs behind it may use
 * only the surplus, so nothing starves. The planner proposes, and changes no job. */
#pragma once

#include "base/heap.h"
#include "core/planner/placement.h"

struct planner;
struct queue;

/* A job's place in line. The job owns it, and must withdraw it before changing it. */
struct ticket {
    struct heap_link link;
    uint32_t priority;
    uint32_t task;
    uint64_t family;
    struct queue *queue; /* Where it stands, or NULL. */
};

struct proposal {
    const struct demand *demand;
    struct placement placement;
};

bool ticket_comes_before(const struct heap_link *a, const struct heap_link *b);

struct planner *planner_new(struct inventory *inventory);
void planner_free(struct planner *planner); /* Every queue must have been released. */

/* The queue for the shape, which lasts until it is released as often as it was acquired. */
struct queue *planner_acquire_queue(struct planner *planner, const struct shape *shape);
void planner_release_queue(struct planner *planner, struct queue *queue);
/* How the shape would run in the first of its partitions that could run it, or NULL.
 * It is valid until the inventory is laid out again. */
const struct demand *planner_demand(struct planner *planner, struct queue *queue);
/* Whether any of them could, and if not, why the first could not. */
bool planner_check(struct planner *planner, struct queue *queue, struct error *err);

void planner_enter(struct queue *queue, struct ticket *ticket);
void planner_withdraw(struct ticket *ticket); /* Accepts one that stands nowhere. */

/* A pass: begin, then for each ticket that planner_next gives, either withdraw it or call planner_propose
 * (and withdraw it if that succeeds), then end. */
void planner_begin(struct planner *planner);
struct ticket *planner_next(struct planner *planner);
bool planner_propose(struct planner *planner, struct ticket *ticket, struct arena *arena,
                     struct proposal *proposal);
void planner_end(struct planner *planner);

/* Where the shape would go now, or else once the cluster is idle. False if that cannot be said. */
bool planner_try(struct planner *planner, struct queue *queue, struct arena *arena, struct proposal *proposal,
                 bool *at_once);
/* Why a ticket that stands in a queue has not been proposed. */
enum job_reason planner_reason(struct planner *planner, const struct ticket *ticket);
