/* targets.h: finding the targets of dependencies, and how far each has got. A target is a job, an array or an
 * array task, and may be live or ended. */
#pragma once

#include "core/lifecycle/state.h"

/* An array's tasks, sorted by outcome. The struct may point into itself, so it must not be copied. */
struct task_outcomes {
    const struct live_array *live;
    const struct ranges *indices, *succeeded, *failed;
    struct ranges parsed[3];
};

/* How far a target has got. */
struct progress {
    bool started, ended, succeeded;
    int64_t start_ms;
};

/* Finds a live or an ended job. `ended_jobs` may be NULL, here and in targets_find_array. */
const struct job *targets_find_job(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id);
void targets_free_outcomes(struct task_outcomes *outcomes);
bool targets_find_array(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id,
                        struct task_outcomes *outcomes);
struct progress targets_job_progress(const struct job *job);
/* Without `start_matters`, a running task counts as not started. */
struct progress targets_task_progress(const struct core *core, const struct task_outcomes *outcomes,
                                      uint32_t task, bool start_matters);
struct progress targets_array_progress(const struct core *core, const struct task_outcomes *outcomes);
/* Checks that every target of the dependency exists, and that `job` would not wait for itself. `job` may be
 * NULL. */
bool targets_check(const struct core *core, const struct live_job *job, const struct dependency *dependency,
                   const struct ended_jobs *ended_jobs, struct error *err);
