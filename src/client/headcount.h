/* headcount.h: how many jobs are in each state. Every task of an array counts. */
#pragma once

#include "model/job.h"

struct headcount {
    uint64_t by_state[JOB_STATE_COUNT];
    uint64_t total, ended;
    uint64_t stuck; /* Pending, and will stay so until somebody acts. */
};

void headcount_add(struct headcount *counts, const struct job *job);
void headcount_add_many(struct headcount *counts, const struct job *job, uint64_t count);
const char *headcount_describe(struct arena *arena,
                               const struct headcount *counts); /* "3 running, 96 completed" */
/* The one state that says most: running before pending, and those before failed, and that before completed.
 */
enum job_state headcount_state(const struct headcount *counts);
const char *headcount_label(enum job_state state); /* "waiting", "out of memory" */
