/* charges.h: charging jobs to their accounts and QOS. A job counts against quotas and fair share, and the
 * planner is told how long the job will hold its nodes. */
#pragma once

#include "core/lifecycle/state.h"

/* How often running jobs with no time limit are checked against their budgets, and jobs that wait for
 * GrpTRESRunMins are tried again. */
enum {
    BUDGET_CHECK_MS = 10 * 1000
};

/* Adds `change` to the count of submitted tasks under the job's present account, QOS and partitions. */
void charges_count_tasks(const struct live_job *job, int64_t change);
/* Sets the job's measured use of memory, which replaces the earlier figure in every sum. */
void charges_set_measured(struct running_job *running, uint64_t measured_mb);
/* Returns whether the job has no time limit and runs under a budget, so that the budget may run out while the
 * job runs. */
bool charges_draw_on_budget(const struct running_job *running);
/* Returns the job's `billing_thousandths` for this allocation. */
struct maybe charges_billing(struct core *core, const struct job_spec *spec,
                             const struct allocation *allocation);
/* Starts to count an attempt that has started. charges_detach stops counting it. */
void charges_attach(struct core *core, struct live_job *job);
void charges_detach(struct core *core, struct live_job *job);
/* Updates the charges after the job's time limit has changed, or the job has been suspended or resumed. */
void charges_follow(struct core *core, struct live_job *job);
/* Adds the time that the attempt has used to its owner's stored usage. Call it at a resize, and once the
 * attempt has its end time and final state. */
void charges_settle(struct core *core, struct live_job *job);
