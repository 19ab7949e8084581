/* chains.h: following a job's dependencies back to where they are stuck. */
#pragma once

#include "core/explain/findings.h"
#include "model/job.h"

struct job_finder {
    /* The job, live or ended, that keeps this condition of `waiter` from being met. For an array, one of the
     * tasks that do. NULL if it is not known. */
    const struct job *(*find)(void *context, const struct job *waiter, const struct condition *condition);
    void *context;
};

/* Adds a finding if the job has conditions that are not met. */
void chains_explain(struct findings *findings, const struct job *job, const struct job_finder *finder,
                    int64_t now_ms);
