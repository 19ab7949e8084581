/* gpu_notes.h: a job's shepherd tells the job and the controller about idle GPUs and about GPU memory. */
#pragma once

#include "node/exec/child.h"
#include "wire/polled_link.h"

/* A zeroed watch is ready for a new run. */
struct idle_gpu_watch {
    bool was_held;             /* At the last call, the job was frozen or had not started. */
    int64_t thawed_ms;         /* Idleness counts from this time at the earliest. */
    struct maybe warned_at_ms; /* The idle time at which the job was warned. Work unsets it. */
    struct maybe reported_ms;  /* The idle time at which the controller was last told. */
};

/* Applies IdleGpuTime. Call this function after each message from the agent. */
void gpu_notes_watch_idleness(struct idle_gpu_watch *watch, const struct job_place *place, bool is_running,
                              struct polled_link *agent);
/* Call this function when a job's script has ended. It writes why the job was killed, if it passed its share.
 * For a failed job with --retry, it looks in the errors for a lack of GPU memory, and records that in the
 * usage. `series` may be NULL. */
void gpu_notes_finish(const struct job_place *place, const struct confine_plan *plan,
                      const struct usage_series *series, struct outcome *outcome);
