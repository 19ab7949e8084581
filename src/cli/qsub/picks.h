/* picks.h: finding the jobs that a command line names, by id, task or name. */
#pragma once

#include "cli/qsub/site.h"

struct pick {
    const char *written;
    struct job_ref ref;  /* Its id is 0 if the pick is by name. */
    const char *pattern; /* For names, as in pattern.h. */
    job_vector jobs;     /* What was found, in order of family and task. */
};

typedef VECTOR(struct pick) pick_vector;

/* Fills in each pick's jobs. Names are looked for among the jobs of `uids`, or if that is empty, of all. */
bool picks_find(struct site *site, pick_vector *picks, const u32_vector *uids, enum job_reach reach,
                struct error *err);
/* Sorts by family, then task, then attempt. */
void picks_sort(job_vector *jobs);
/* The run of jobs from *index on that have one family, in a sorted list. Moves *index past it. */
job_vector picks_next_family(const job_vector *jobs, size_t *index);
/* The tasks of a member of an array, within `wanted` unless that is NULL. The caller frees them. */
struct ranges picks_tasks_of(const struct job *job, const char *wanted);
/* Reads names with commas between them. "*" empties `uids`, meaning all. One that is unknown matches no job.
 */
void picks_read_users(struct arena *arena, const string_vector *names, u32_vector *uids);
