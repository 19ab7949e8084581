/* window.h: applies Slurm's rules for which jobs belong to a span of time, as sacct's -S and -E choose it. */
#pragma once

#include "model/job.h"

struct window {
    int64_t since_ms, until_ms; /* The window includes both times. */
};

/* Makes a window, with defaults for whichever of -S and -E was left out. The defaults depend on whether the
 * user named jobs or states. */
struct window window_make(struct maybe since_ms, struct maybe until_ms, bool by_id, bool by_state,
                          int64_t now_ms);
/* Whether the job was eligible or running at some time in the window. */
bool window_holds(struct window window, const struct job *job);
/* Whether the job was in one of the states at some time in the window. `states` is a set of JOB_STATE_BIT
 * flags. */
bool window_holds_in_states(struct window window, const struct job *job, uint32_t states);
/* Moves the job's start and end into the window. */
void window_truncate(struct arena *arena, struct window window, struct job *job, int64_t now_ms);
