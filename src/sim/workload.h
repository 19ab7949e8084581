/* workload.h: reads the jobs to replay, and the cluster that they came from. */
#pragma once

#include "model/account.h"
#include "model/job.h"
#include "model/node.h"

/* When a job started, how long it ran, and how many CPUs it held. */
struct timing {
    struct maybe start_ms;
    int64_t run_ms;
    uint32_t cpus;
};

struct workload_job {
    int64_t submit_ms, run_ms;
    const struct job_spec *spec; /* NULL for a job from a trace, which has only the next three members. */
    uint32_t uid, cpus;
    struct maybe limit_s;
    struct timing recorded, replayed;
};

struct workload {
    struct arena arena;
    VECTOR(struct workload_job) jobs; /* The jobs are in order of submission. */
    size_t skipped;
    node_vector nodes;
    const char *config_path; /* The cluster's own configuration file, or NULL. */
    bool is_history;
    association_usage_vector associations;
    qos_vector qos;
};

/* Reads a trace in the Standard Workload Format. If the header gives the number of processors, the machine is
 * one node with all of them. An error starts with "NAME:LINE: ". */
bool workload_read_trace(struct workload *workload, const char *name, struct bytes text, struct error *err);
/* Asks the cluster for the jobs that ended in this period. `dir` may be NULL. */
bool workload_read_history(struct workload *workload, const char *dir, struct maybe since_ms,
                           struct maybe until_ms, struct error *err);
void workload_free(struct workload *workload);
