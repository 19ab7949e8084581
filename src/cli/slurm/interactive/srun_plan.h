/* srun_plan.h: works out everything that srun can decide before it contacts the controller. */
#pragma once

#include "cli/slurm/interactive/multi_prog.h"
#include "cli/slurm/interactive/srun_options.h"
#include "model/job_filter.h"
#include "model/step_request.h"

struct srun_plan {
    struct srun_request request;
    bool in_job;
    struct job_ref job;           /* The job to run the step in, if `in_job` is true. */
    struct submission submission; /* The job to submit, if `in_job` is false. */
    /* The step has no job id yet. If srun submits its own job, the step has no resources either, because it
     * takes those of the job. */
    struct step_request step;
    /* The step's CPUs for each task come only from the job's variables. */
    bool inherits_cpus;
    string_vector task_hosts; /* The node of each rank, for an arbitrary distribution. */
    /* The launch lacks its streams, and anything else that depends on the controller's grant. */
    struct step_launch launch;
    struct multi_prog programs;
};

/* `typed` holds the options of the command line alone, without those from the environment. */
bool srun_plan_make(const struct invocation *cmd, const struct srun_request *typed, struct srun_plan *plan,
                    struct error *err);
