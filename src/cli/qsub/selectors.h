/* selectors.h: finding the jobs that a command line names, by id, task or name. */
#pragma once

#include "cli/qsub/cluster_cache.h"

struct selector {
    const char *written;
    struct job_ref ref;  /* Its id is 0 if the pick is by name. */
    const char *pattern; /* For names, as in pattern.h. */
    job_vector jobs;     /* What was found, in order of family and task. */
};

typedef VECTOR(struct selector) selector_vector;

struct selector_scope {
    enum job_reach reach;
    u32_vector uids;       /* Names are looked for among these users' jobs, or if it is empty, among all. */
    struct maybe since_ms; /* Leaves out what ended before. */
};

/* Fills in each pick's jobs. */
bool selectors_find(struct cluster_cache *cache, selector_vector *selectors, struct selector_scope scope,
                    struct error *err);
/* Makes a pick for each family that one has found, since a name may stand for many. */
selector_vector selectors_by_family(struct arena *arena, const struct selector *selector);
/* Gives the command for a pick by id. Fails with the refusal, if there is one. */
bool selectors_send_command(struct cluster_cache *cache, const struct selector *selector,
                            struct job_command command, struct error *err);
/* Of a sorted list, keeps the last attempt of each job. */
void qsub_keep_latest_attempts(job_vector *jobs);
/* Sorts by family, then task, then attempt. */
void qsub_sort_jobs(job_vector *jobs);
/* The run of jobs from *index on that have one family, in a sorted list. Moves *index past it. */
job_vector qsub_next_family(const job_vector *jobs, size_t *index);
/* The tasks of a member of an array, within `wanted` unless that is NULL. The caller frees them. */
struct ranges qsub_tasks_of(const struct job *job, const char *wanted);
/* Reads names with commas between them. "*" empties `uids`, meaning all. One that is unknown matches no job.
 */
void qsub_read_users(struct arena *arena, const string_vector *names, u32_vector *uids);
