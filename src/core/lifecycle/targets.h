/* targets.h: the jobs and arrays that dependencies name, whether live or past, and how far each has got. */
#pragma once

#include "core/lifecycle/state.h"

/* An array's tasks by outcome. It points into itself, so it must not be copied. */
struct task_outcomes {
    const struct live_array *live;
    const struct ranges *indices, *succeeded, *failed;
    struct ranges parsed[3];
};

struct progress {
    bool started, ended, succeeded;
    int64_t start_ms;
};

/* `ended_jobs` may be NULL in both. */
const struct job *targets_find_job(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id);
void targets_free_outcomes(struct task_outcomes *outcomes);
bool targets_find_array(const struct core *core, const struct ended_jobs *ended_jobs, uint64_t id,
                        struct task_outcomes *outcomes);
struct progress targets_job_progress(const struct job *job);
/* Finding a task's start takes a search, so without `start_matters` one that runs counts as not started. */
struct progress targets_task_progress(const struct core *core, const struct task_outcomes *outcomes,
                                      uint32_t task, bool start_matters);
struct progress targets_array_progress(const struct core *core, const struct task_outcomes *outcomes);
/* Checks that every job named exists, and that `job`, which may be NULL, would not wait for itself. */
bool targets_check(const struct core *core, const struct live_job *job, const struct dependency *dependency,
                   const struct ended_jobs *ended_jobs, struct error *err);
