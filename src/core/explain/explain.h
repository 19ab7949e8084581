/* explain.h: from what is known of a job to its findings. Pure: the same facts give the same words. */
#pragma once

#include "core/explain/chains.h"
#include "core/explain/waiting.h"

/* The most that the job's partition could give it. 0: unknown, or no limit. */
struct ceiling {
    uint32_t cpus;         /* On a node. */
    uint64_t memory_bytes; /* On a node. */
    int64_t time_s;
};

struct job_facts {
    const struct job *job;
    int64_t now_ms;
    bool for_owner; /* Otherwise nothing is said of its script or its processes. */
    struct job_finder finder;
    const struct waiting_facts *waiting; /* NULL unless it is pending. */

    job_vector earlier;    /* Attempts, oldest first. */
    step_vector steps;     /* Those that have ended. */
    struct usage usage;    /* Of the whole attempt, so far. */
    bool usage_is_partial; /* Some node's part is missing, so nothing can be called idle. */
    struct usage_series series;
    struct high_water siblings;
    struct ceiling ceiling;

    const char *error_path; /* NULL if the errors were not read. */
    struct bytes error_tail;
};

finding_vector explain_job(struct arena *arena, const struct job_facts *facts);
/* The attempt whose last errors explain_job would quote, or NULL. It needs no `error_tail` or `usage`. */
const struct job *explain_wants_errors_of(const struct job_facts *facts);

/* Its parts, in ending.c, frozen.c and use.c. */
void ending_explain(struct findings *findings, const struct job_facts *facts);
void frozen_explain(struct findings *findings, const struct job_facts *facts);
void use_explain(struct findings *findings, const struct job_facts *facts);
