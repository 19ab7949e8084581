/* step_request.h: defines a step as it is asked for. Whatever the request leaves out follows from the job's
 * allocation. */
#pragma once

#include "model/job.h"

struct step_request {
    uint64_t job;
    const char *name, *submit_line;
    /* Only the counts of nodes, tasks, CPUs and GPUs, the memory, the node lists and `overcommit` apply to a
     * step. With DISTRIBUTION_ARBITRARY, `nodelist` names the node of each task in turn. */
    struct resources resources;
    struct maybe relative; /* The step starts from the job's node with this index. */
    enum distribution distribution;
    uint32_t plane_size;
    struct maybe time_limit_s;
    bool exact;    /* The step takes only the CPUs that its tasks need, and not all the job's on its nodes. */
    bool overlap;  /* The step withholds nothing from other steps, and waits for none of them. */
    bool internal; /* See FIRST_INTERNAL_STEP. */
    bool is_whole_job; /* See the member of this name in struct job_step. */
    /* A random key that stays the same when the request is repeated, so that only one step results. */
    uint64_t retry_key;
    bool without_gpus;  /* The step gets none of the job's GPUs. */
    bool has_waited;    /* See the member of this name in struct job_step. */
    bool packs;         /* Tasks fill one node before the next, though each of the nodes gets at least one. */
    struct maybe joins; /* See the member of this name in struct job_step. */
};

extern const struct record_type step_request_type;

/* Fills in the request for the only step of a job that srun made itself, so that the step has the job's own
 * layout. The job must have started. */
void step_request_fill_job(struct step_request *step, const struct job *job);
