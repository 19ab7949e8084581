/* preemption.h: the functions of preemption.c. */
#pragma once

#include "core/lifecycle/state.h"

void preemption_begin(struct core *core, const struct victim *victim, uint64_t by);
/* Stops the jobs whose grace time is over. */
void preemption_advance(struct core *core);
struct maybe preemption_next_ms(const struct core *core);
/* Resumes the jobs that were suspended to make way, where their CPUs are free again. */
void preemption_resume(struct core *core);
/* PREEMPT_REQUEUE or PREEMPT_CANCEL for an attempt that has ended to make way, and otherwise PREEMPT_OFF. */
enum preempt_mode preemption_ending(const struct job *job);
