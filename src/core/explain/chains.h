/* chains.h: follows a job's dependencies back to the job at which they are stuck. */
#pragma once

#include "core/explain/findings.h"
#include "model/job.h"

struct job_finder {
    /* Returns the job, live or ended, that keeps this condition of `waiter` from being met. For an array,
     * returns one of the tasks that do so. Returns NULL if the job is not known. */
    const struct job *(*find)(void *context, const struct job *waiter, const struct condition *condition);
    void *context;
};

/* Adds a finding if the job has conditions that are not met. */
void chains_explain(struct findings *findings, const struct job *job, const struct job_finder *finder,
                    int64_t now_ms);
