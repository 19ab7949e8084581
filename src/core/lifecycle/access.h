/* access.h: checking a pending job again, against today's accounts, QOS, partitions and reservations.
 *
 * A job passes admission once, and the rules may change while it waits. A job that the rules would now refuse
 * keeps waiting, with a reason, until the job or the rules are changed. Jobs that share a spec share a
 * verdict. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns why the rules would now refuse the spec, with the cure in `err`, or REASON_NONE. As admission does,
 * it fills in the owner's default account and QOS, and drops the partitions that are closed to the job. */
enum job_reason access_check(struct core *core, struct job_spec *spec, struct arena *arena,
                             struct error *err);
/* Applies access_check to a pending job, whose spec may be replaced. It costs nothing if the verdict is
 * known. */
enum job_reason access_apply(struct core *core, struct live_job *job);
/* Records that the job's spec has just passed admission, which saves checking it again. */
void access_note_admitted(const struct core *core, const struct live_job *job);
/* If the rules have changed, marks for review the pending jobs that the change affects. */
void access_follow_rules(struct core *core);
