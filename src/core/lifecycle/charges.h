/* charges.h: the functions of charges.c. */
#pragma once

#include "core/lifecycle/state.h"

enum {
    BUDGET_CHECK_MS = 10 * 1000
};

/* The live tasks with the job's present spec have become so many more, or fewer. */
void charges_count_tasks(const struct live_job *job, int64_t change);
/* Counts so much as the job's measured use of memory, in place of the earlier figure. */
void charges_set_measured(struct running_job *running, uint64_t measured_mb);
bool charges_draw_on_budget(const struct running_job *running);
void charges_attach(struct core *core, struct live_job *job);
void charges_detach(struct core *core, struct live_job *job);
/* The run's time limit has changed, or it has been suspended or resumed. */
void charges_follow(struct core *core, struct live_job *job);
/* The attempt has its end time and its state. */
void charges_settle(struct core *core, struct live_job *job);
