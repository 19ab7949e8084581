/* workload.h: jobs to be replayed, and the cluster that they came from. */
#pragma once

#include "model/account.h"
#include "model/job.h"
#include "model/node.h"

/* When a job started, and for how long it held how many CPUs. */
struct timing {
    struct maybe start_ms;
    int64_t run_ms;
    uint32_t cpus;
};

struct workload_job {
    int64_t submit_ms, run_ms;
    const struct job_spec *spec; /* NULL for a trace's job, which has only the next three. */
    uint32_t uid, cpus;
    struct maybe limit_s;
    struct timing recorded, replayed;
};

struct workload {
    struct arena arena;
    VECTOR(struct workload_job) jobs; /* In the order of submission. */
    size_t skipped;
    node_vector nodes;
    const char *config_path; /* The cluster's own, or NULL. */
    bool is_history;
    association_usage_vector associations;
    qos_vector qos;
};

/* Reads the Standard Workload Format. The machine is one node with all of the processors, if the header gives
 * their number. An error starts with "NAME:LINE: ". */
bool workload_read_trace(struct workload *workload, const char *name, struct bytes text, struct error *err);
/* Asks the cluster for the jobs that ended in that time. `dir` may be NULL. */
bool workload_read_history(struct workload *workload, const char *dir, struct maybe since_ms,
                           struct maybe until_ms, struct error *err);
void workload_free(struct workload *workload);
