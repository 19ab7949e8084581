/* stall.h: finds a job that does no work, while it runs or when it reaches its time limit. */
#pragma once

#include "core/explain/explain.h"

struct stall {
    int64_t idle_ms;
    bool is_stalled; /* The job has done no work for StallTime. */
    /* The job is stalled, or it ran out of time after doing no work for much of a short run. */
    bool is_reported;
};

struct stall stall_of(const struct job_facts *facts);
/* Adds to the latest finding where the processes wait, and what to do about it. */
void stall_describe(struct findings *findings, const struct job_facts *facts);
/* Adds a finding if the job is stalled. */
void stall_explain(struct findings *findings, const struct job_facts *facts);
