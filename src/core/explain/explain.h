/* explain.h: turns what is known about a job into the findings that `rota why` prints. The same facts always
 * give the same text. */
#pragma once

#include "core/explain/chains.h"
#include "core/explain/gpu_models.h"
#include "core/explain/waiting.h"
#include "model/output_errors.h"

/* The most that the job's partition could give it. 0 means that a limit is unknown or absent. */
struct ceiling {
    uint32_t cpus;         /* The most CPUs on one node. */
    uint64_t memory_bytes; /* The most memory on one node. */
    int64_t time_s;
};

/* What the attempt wrote to its errors. */
struct job_errors {
    const char *path; /* NULL if the errors were not read. */
    struct bytes tail;
    struct output_errors found;
    /* If the file may hold other jobs' lines, this completes "the file, which ...", and nothing is `found`.
     */
    const char *doubt;
};

struct job_facts {
    const struct job *job;
    int64_t now_ms;
    bool for_owner; /* If this is false, the findings say nothing about the job's script or processes. */
    struct job_finder finder;
    const struct waiting_facts *waiting; /* NULL unless the job is pending. */

    job_vector earlier;    /* The job's earlier attempts, oldest first. */
    step_vector steps;     /* The steps that have ended. */
    struct usage usage;    /* The usage of the whole attempt so far. */
    bool usage_is_partial; /* Some node's usage is missing, so no resource can be called idle. */
    struct usage_series series;
    struct high_water siblings;
    struct ceiling ceiling;
    /* These are filled in for an ended job that had GPUs: the cluster's models, and the size of its smallest
     * GPU. */
    gpu_model_vector gpu_models;
    uint64_t gpu_memory_bytes;

    VECTOR(struct usage) running_steps; /* The usage of each running step on each node. */
    int64_t stall_time_s;
    struct job_errors errors;
};

finding_vector explain_job(struct arena *arena, const struct job_facts *facts);

/* These parts of explain_job are in ending.c, frozen.c, turns.c and use.c. */
void ending_explain(struct findings *findings, const struct job_facts *facts);
void frozen_explain(struct findings *findings, const struct job_facts *facts);
/* Returns whether steps took turns that could have run together. */
bool turns_explain(struct findings *findings, const struct job_facts *facts);
void use_explain(struct findings *findings, const struct job_facts *facts);
