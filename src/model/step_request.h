/* step_request.h: a step as it is asked for. What is not asked follows from the job's allocation. */
#pragma once

#include "model/job.h"

struct step_request {
    uint64_t job;
    const char *name, *submit_line;
    /* Counts of nodes, tasks, CPUs and GPUs, memory, node lists and overcommit apply. With
     * DISTRIBUTION_ARBITRARY, `nodelist` names the node of each task in turn. */
    struct resources resources;
    struct maybe relative; /* Start from this one of the job's nodes. */
    enum distribution distribution;
    uint32_t plane_size;
    struct maybe time_limit_s;
    bool exact;    /* Take only the CPUs that its tasks need, rather than all of the job's on its nodes. */
    bool overlap;  /* Take nothing from other steps, and wait for none. */
    bool internal; /* See FIRST_INTERNAL_STEP. */
    bool is_whole_job;  /* As in a job_step. */
    uint64_t retry_key; /* Random, and the same when the request is repeated, so that one step results. */
};

extern const struct record_type step_request_type;

/* For the one step of a job that srun made itself: the job's own layout. The job must have started. */
void step_request_fill_job(struct step_request *step, const struct job *job);
