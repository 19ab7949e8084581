/* slurm_variables.h: sets the SLURM_* environment variables that describe a job, a step and a task. */
#pragma once

#include "model/run_report.h"
#include "model/variables.h"

struct job_description {
    const struct job *job; /* The job must have a spec and an allocation. */
    struct array_bounds array;
    const char *user, *cluster_name;
};

/* Adds the variables that are the same on every node of the job. */
void slurm_variables_add_job(struct variables *variables, const struct job_description *description);
/* After slurm_variables_add_job, call either this function or slurm_variables_add_task. */
void slurm_variables_add_script(struct variables *variables, const struct node_alloc *alloc, uint32_t pid);

struct task_description {
    const struct job_step *step;
    uint32_t node;    /* The index of the task's node among the step's nodes. */
    u32_vector ranks; /* The ranks that run on that node. */
    uint32_t local_id, pid;
};

void slurm_variables_add_task(struct variables *variables, const struct task_description *task);
/* Returns the GPUs of a node allocation as a list such as "0,2". */
const char *node_alloc_gpu_list(struct arena *arena, const struct node_alloc *alloc);
