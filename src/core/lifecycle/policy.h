/* policy.h: where the lifecycle tells the sharing policy what happens, and asks what it has decided. */
#pragma once

#include "core/core.h"
#include "core/planner/planner.h"
#include "model/quota.h"
#include "model/reservation.h"

struct live_job;

/* policy.c */

void policy_open(struct core *core); /* Makes the planner too. */
void policy_close(struct core *core);
/* Does what is due, and starts what can start, in a bounded slice. */
void policy_advance(struct core *core);
struct maybe policy_next_advance_ms(const struct core *core);
/* Adds what has been learnt to the changes. */
void policy_save(struct core *core);

/* charges.c: what jobs count for against quotas, fair share and the nodes' timelines. */

/* The live tasks with the job's present spec have become so many more, or fewer. */
void charges_count_tasks(struct core *core, const struct live_job *job, int64_t change);
void charges_attach(struct core *core, struct live_job *job);
void charges_detach(struct core *core, struct live_job *job);
/* The run's time limit has changed, or it has been suspended or resumed. */
void charges_follow(struct core *core, struct live_job *job);
/* The attempt has its end time and its state. */
void charges_settle(struct core *core, struct live_job *job);

/* preemption.c */

/* PREEMPT_REQUEUE or PREEMPT_CANCEL for an attempt that has ended to make way, and otherwise PREEMPT_OFF. */
enum preempt_mode preemption_ending(const struct job *job);

/* waiting.c */

struct queue *waiting_acquire_queue(struct core *core, const struct job_spec *spec);
/* Fills in the reason, the priority and the outlook of a pending job's view. */
void waiting_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view);
/* The quotas that keep a pending job from starting. */
breach_vector waiting_breaches(struct core *core, const struct live_job *job, struct arena *arena);
/* The reservation that a job waits for or would run into, or NULL. It borrows from the core. */
const struct reservation *waiting_reservation(struct core *core, const struct live_job *job);
/* Whether a job that stands in line would start now if it had this shape. */
bool waiting_would_start(struct core *core, const struct live_job *job, const struct shape *shape);
/* Whether the one goes before the other. Both must stand in line. */
bool waiting_is_ahead(const struct live_job *one, const struct live_job *other);
