/* job_rows.h: turns jobs into the rows of PBS's listings, where an array is one job and each array task is
 * a "subjob". */
#pragma once

#include "cli/pbs/attribute_report.h"

struct pbs_row {
    const char *id;
    char state;
    /* For an array, this is the first member that has not ended, or else the last member. */
    const struct job *job;
    job_vector members; /* The members of an array. This is empty for a job or a subjob. */
    struct maybe index; /* This is set only for a subjob. */
};

typedef VECTOR(struct pbs_row) pbs_row_vector;

/* Appends the row of a job or an array, and with `subjobs`, a row for each subjob too. If `tasks` is not
 * NULL, appends only the subjobs with those indices. */
void pbs_rows_add(struct cluster_cache *cache, const job_vector *family, bool subjobs, const char *tasks,
                  pbs_row_vector *rows);
/* Appends the rows of all jobs that match `filter`. With `ended_too`, the jobs that ended in the last two
 * weeks are included. */
bool pbs_rows_list(struct cluster_cache *cache, struct job_filter filter, bool ended_too, bool subjobs,
                   pbs_row_vector *rows, struct error *err);

const char *pbs_row_queue(struct cluster_cache *cache, const struct pbs_row *row);
/* Returns text such as "n1/0*4+n2/0*4", or NULL if the job has not started. */
const char *pbs_row_hosts(struct arena *arena, const struct pbs_row *row);
/* For a waiting job, returns the first finding of `rota why`. For any other job, returns NULL. */
const char *pbs_row_comment(struct cluster_cache *cache, const struct pbs_row *row);
/* Adds the attributes that `qstat -f` shows, except for the comment. */
void pbs_row_describe(struct cluster_cache *cache, const struct pbs_row *row, struct attributes *attributes);
