/* window.h: Slurm's rules for which jobs belong to a span of time. */
#pragma once

#include "model/job.h"

struct window {
    int64_t since_ms, until_ms; /* Both count as inside. */
};

/* Fills in what -S and -E left out, which depends on whether jobs or states were named. */
struct window window_make(struct maybe since_ms, struct maybe until_ms, bool by_id, bool by_state,
                          int64_t now_ms);
/* Whether the job could run, or did, at some time in the window. */
bool window_holds(struct window window, const struct job *job);
/* Whether the job was in one of the states, of JOB_STATE_BIT, at some time in the window. */
bool window_holds_in_states(struct window window, const struct job *job, uint32_t states);
/* Moves the job's start and end into the window. */
void window_truncate(struct arena *arena, struct window window, struct job *job, int64_t now_ms);
