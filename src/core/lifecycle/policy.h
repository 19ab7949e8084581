/* policy.h: where the lifecycle tells the sharing policy what happens, and asks what it has decided. */
#pragma once

#include "core/core.h"
#include "core/planner/planner.h"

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
void charges_count_tasks(const struct live_job *job, int64_t change);
void charges_attach(struct core *core, struct live_job *job);
void charges_detach(struct core *core, struct live_job *job);
/* The run's time limit has changed, or it has been suspended or resumed. */
void charges_follow(struct core *core, struct live_job *job);
/* The attempt has its end time and its state. */
void charges_settle(struct core *core, struct live_job *job);
/* Counts so much as the job's measured use of memory, in place of the earlier figure. */
void charges_set_measured(struct running_job *running, uint64_t measured_mb);
/* Stops the jobs with no time limit whose budget has run out. */
void charges_check_budgets(struct core *core);

/* unreserved.c: running jobs that reserve no memory. */

/* Gives the node uses of a new charge their memory caps. */
void unreserved_attach(struct core *core, struct running_job *running);
void unreserved_detach(struct core *core, struct running_job *running);
/* For when a memory quota, or what is taken under one, may have changed. */
void unreserved_revise_soon(struct core *core);
/* Sends the nodes the caps that have changed. */
void unreserved_revise(struct core *core);

/* preemption.c */

void preemption_begin(struct core *core, const struct victim *victim, uint64_t by);
/* Stops the jobs whose grace time is over. */
void preemption_advance(struct core *core);
struct maybe preemption_next_ms(const struct core *core);
/* Resumes the jobs that were suspended to make way, where their CPUs are free again. */
void preemption_resume(struct core *core);
/* PREEMPT_REQUEUE or PREEMPT_CANCEL for an attempt that has ended to make way, and otherwise PREEMPT_OFF. */
enum preempt_mode preemption_ending(const struct job *job);

/* pending.c */

struct shape pending_shape_of(const struct job_spec *spec);
struct queue *pending_acquire_queue(struct core *core, const struct job_spec *spec);
/* Fills in the reason, the priority and the start estimate of a pending job's view. */
void pending_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view);
/* Whether a job that stands in line would start now if it had this shape. */
bool pending_would_start(struct core *core, const struct live_job *job, const struct shape *shape);

/* reservations.c */

void reservations_restore(struct core *core, const struct reservation *reservation);
/* Removes those that are over, and moves on those that repeat. */
void reservations_advance(struct core *core);
/* Whether the job may use the reservation that it names, if any. May give it the reservation's partition. */
bool reservations_admit(struct core *core, struct job_spec *spec, struct arena *arena, struct error *err);
