/* slurm_variables.h: the SLURM_* variables that describe a job, a step and a task. */
#pragma once

#include "model/run_report.h"
#include "model/variables.h"

struct job_description {
    const struct job *job; /* With a spec and a run. */
    struct array_shape array;
    const char *user, *cluster_name;
};

/* What is true on every node. */
void slurm_variables_add_job(struct variables *variables, const struct job_description *description);
/* Follow the job's with one of these two. */
void slurm_variables_add_script(struct variables *variables, const struct node_alloc *alloc, uint32_t pid);

struct task_description {
    const struct job_step *step;
    uint32_t node;    /* Among the step's. */
    u32_vector ranks; /* Of that node. */
    uint32_t local_id, pid;
};

void slurm_variables_add_task(struct variables *variables, const struct task_description *task);
/* The devices of a share, as "0,2". */
const char *node_alloc_gpu_list(struct arena *arena, const struct node_alloc *alloc);
