/* state_counts.h: how many jobs are in each state. Every task of an array counts. */
#pragma once

#include "model/job.h"

struct state_counts {
    uint64_t by_state[JOB_STATE_COUNT];
    uint64_t total, ended;
    uint64_t stuck; /* Pending, and will stay so until somebody acts. */
};

void state_counts_add(struct state_counts *counts, const struct job *job);
void state_counts_add_many(struct state_counts *counts, const struct job *job, uint64_t count);
const char *state_counts_describe(struct arena *arena,
                                  const struct state_counts *counts); /* "3 running, 96 completed" */
/* The one state that says most: running before pending, and those before failed, and that before completed.
 */
enum job_state state_counts_state(const struct state_counts *counts);
const char *state_counts_label(enum job_state state); /* "waiting", "out of memory" */
