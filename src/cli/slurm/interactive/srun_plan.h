/* srun_plan.h: all that srun settles before it asks the controller anything. */
#pragma once

#include "cli/slurm/interactive/multi_prog.h"
#include "cli/slurm/interactive/srun_options.h"
#include "model/job_filter.h"
#include "model/step_request.h"

struct srun_plan {
    struct srun_request request;
    bool in_job;
    struct job_ref job;           /* If `in_job`. */
    struct submission submission; /* If not. */
    /* Without the job's id, and with no resources if they are to be those of a job yet to start. */
    struct step_request step;
    bool inherits_cpus;        /* Its CPUs for each task are only what the job's variables say. */
    string_vector task_hosts;  /* The node of each rank, for an arbitrary distribution. */
    struct step_launch launch; /* Without streams, or anything else that depends on the grant. */
    struct multi_prog programs;
};

/* `typed` is what the command line alone gives. */
bool srun_plan_make(const struct invocation *cmd, const struct srun_request *typed, struct srun_plan *plan,
                    struct error *err);
