/* time_left.h: decides which jobs are given the time that a nest has left, in place of the longer time that
 * they asked for. No I/O. */
#pragma once

#include "model/job.h"

struct time_left {
    int64_t now_ms;
    int64_t closing_ms; /* When the nest's jobs get notice. */
    int64_t whole_s;    /* The outer job's time limit. */
    int64_t usable_s;   /* How long a job could run if it had started with the nest. */
    bool has_command;   /* The nest's command still runs, and may be waiting for the job. */
    bool has_shrunk;    /* The nest has given back some of its nodes. */
};

/* Returns the --time-min with which a waiting job could start, if it should be given one. */
struct maybe time_left_minimum_s(const struct time_left *left, const struct job *job);
/* Whether a running job's shortened limit is about to end it, although the nest's closing would requeue it.
 */
bool time_left_is_running_out(const struct time_left *left, const struct job *job);
/* For a nest that is closing: whether the job would run at once in another allocation like this one. */
bool time_left_needs_more(const struct time_left *left, const struct job *job);
/* Whether the job waits, and may yet start in this nest. */
bool time_left_may_start(const struct time_left *left, const struct job *job);
