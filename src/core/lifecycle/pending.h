/* pending.h: deciding why each pending job waits.
 *
 * A job may be held back by a hold, a dependency, its begin time, the rules of access or its owner's limit on
 * stored bytes. If none of those applies, the job enters one of the planner's queues. */
#pragma once

#include "core/lifecycle/state.h"

/* Reviews every job that tables_review_soon has marked. An event calls this last. Jobs that are too many for
 * one slice are left as arrears. */
void pending_settle(struct core *core);
/* Reviews some of those arrears. */
void pending_review_more(struct core *core);
/* Begins a slice, in which events may again change their share of jobs at once. */
void pending_renew_allowance(struct core *core);
/* Fills in the reason, the priority and the start estimate in the view of a pending job. */
void pending_describe(struct core *core, const struct live_job *job, struct arena *arena, struct job *view);
