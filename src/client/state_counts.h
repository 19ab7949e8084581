/* state_counts.h: counts the jobs in each state. Every task of an array counts as a job. */
#pragma once

#include "model/job.h"

struct state_counts {
    uint64_t by_state[JOB_STATE_COUNT];
    uint64_t total, ended;
    uint64_t stuck; /* These jobs are pending, and will stay so until somebody acts. */
};

void state_counts_add(struct state_counts *counts, const struct job *job);
void state_counts_add_many(struct state_counts *counts, const struct job *job, uint64_t count);
/* Returns text such as "3 running, 96 completed". */
const char *state_counts_describe(struct arena *arena, const struct state_counts *counts);
/* Returns the one state that best sums up the jobs. Running outranks pending, pending outranks failed, and
 * failed outranks completed. */
enum job_state state_counts_state(const struct state_counts *counts);
const char *state_counts_label(enum job_state state); /* Returns plain words, such as "out of memory". */
