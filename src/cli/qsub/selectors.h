/* selectors.h: finds the jobs that a command line names. A selector is one such name: an id, an array's
 * tasks, or a pattern for job names. A job's "family" is its whole array, or the job itself if it is not
 * in an array. */
#pragma once

#include "cli/qsub/cluster_cache.h"

struct selector {
    const char *written;
    struct job_ref ref;  /* The id is 0 if the selector is a name. */
    const char *pattern; /* The pattern for names, as in pattern.h. */
    job_vector jobs;     /* The jobs that were found, sorted by family and task. */
};

typedef VECTOR(struct selector) selector_vector;

struct selector_scope {
    enum job_reach reach;
    /* Names are looked for among these users' jobs, or among all jobs if this is empty. */
    u32_vector uids;
    struct maybe since_ms; /* Jobs that ended before this time are left out. */
};

/* Fills in the jobs of each selector. A block is cut down to the tasks that its selector names by id. */
bool selectors_find(struct cluster_cache *cache, selector_vector *selectors, struct selector_scope scope,
                    struct error *err);
/* Makes one selector for each family that `selector` has found, since a name may stand for many families. */
selector_vector selectors_by_family(struct arena *arena, const struct selector *selector);
/* Sends the command in one request, for selectors that have ids. Returns a refusal for each selector, whose
 * code is ERR_NONE if the command was carried out. Returns NULL if the request itself fails. */
const struct job_refusal *selectors_send_to_all(struct cluster_cache *cache, const selector_vector *selectors,
                                                struct job_command command, struct error *err);
/* Fails with one of those refusals, unless its code is ERR_NONE. */
bool selectors_check_outcome(const struct job_refusal *outcome, struct error *err);
/* Keeps only the last attempt of each job in a sorted list. */
void qsub_keep_latest_attempts(job_vector *jobs);
/* Sorts by family, then task, then attempt. */
void qsub_sort_jobs(job_vector *jobs);
/* Returns the jobs from *index on that belong to one family, in a sorted list. Moves *index past those
 * jobs. */
job_vector qsub_next_family(const job_vector *jobs, size_t *index);
/* Returns the indices of a member of an array, limited to `wanted` unless `wanted` is NULL. The caller
 * frees the result. */
struct ranges qsub_tasks_of(const struct job *job, const char *wanted);
/* Turns users' names into ids. "*" means all users, and leaves `uids` empty. An unknown name matches no
 * job. */
void qsub_read_users(struct arena *arena, const string_vector *names, u32_vector *uids);
