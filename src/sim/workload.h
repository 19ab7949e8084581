/* workload.h: holds the jobs to replay, and the cluster that they came from. */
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
    const struct job_spec *spec; /* If this is NULL, the job asks only for `cpus` and `limit_s`. */
    uint32_t uid, cpus;
    struct maybe limit_s;
    const char *id, *user; /* These are as the source has them. `user` may be NULL. */
    struct timing recorded, replayed;
};

struct workload {
    struct arena arena;
    VECTOR(struct workload_job) jobs; /* The jobs are in order of submission. */
    size_t skipped;
    node_vector nodes;
    const char *config_path; /* The cluster's own configuration file, or NULL. */
    bool is_history;         /* The jobs and the nodes come from a running cluster. */
    bool has_record;         /* Each job's `recorded` says what really happened. */
    association_usage_vector associations;
    qos_vector qos;
};

/* Puts the jobs in order of submission. Jobs that were submitted at the same moment keep their order. */
void workload_sort(struct workload *workload);
/* Returns the name of the job's owner, or the owner's number if the source has no names. */
const char *workload_user_name(const struct workload_job *job, struct arena *arena);
void workload_free(struct workload *workload);
