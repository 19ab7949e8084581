/* preemption.h: preempting running jobs: the warning signal, the grace time, and resuming after a suspension.
 * The planner chooses the victims. */
#pragma once

#include "core/lifecycle/state.h"

/* Suspends, warns or stops the victim, to make way for the job whose id is `by`. */
void preemption_begin(struct core *core, const struct victim *victim, uint64_t by);
/* Stops the jobs whose grace time is over. */
void preemption_advance(struct core *core);
struct maybe preemption_next_ms(const struct core *core);
/* Resumes the jobs that were suspended by preemption, wherever their CPUs are free again. */
void preemption_resume(struct core *core);
/* Returns PREEMPT_REQUEUE or PREEMPT_CANCEL for an attempt that ends because it was preempted, and otherwise
 * PREEMPT_OFF. */
enum preempt_mode preemption_ending(const struct job *job);
