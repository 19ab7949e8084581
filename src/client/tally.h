/* tally.h: how many jobs are in each state. Every task of an array counts. */
#pragma once

#include "model/job.h"

struct tally {
    uint64_t by_state[JOB_STATE_COUNT];
    uint64_t total, ended;
    uint64_t stuck; /* Pending, and will stay so until somebody acts. */
};

void tally_add(struct tally *tally, const struct job *job);
void tally_add_many(struct tally *tally, const struct job *job, uint64_t count);
const char *tally_describe(struct arena *arena, const struct tally *tally); /* "3 running, 96 completed" */
/* The one state that says most: running before pending, and those before failed, and that before completed.
 */
enum job_state tally_state(const struct tally *tally);
const char *tally_label(enum job_state state); /* "waiting", "out of memory" */
