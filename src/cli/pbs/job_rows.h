/* rows.h: jobs as PBS lists them, where an array is one job and each of its tasks a subjob. */
#pragma once

#include "cli/pbs/attribute_report.h"

struct pbs_row {
    const char *id;
    char state;
    const struct job *job; /* For an array, its first member that has not ended, or else its last. */
    job_vector members;    /* Of an array. Empty for a job or a subjob. */
    struct maybe index;    /* Of a subjob. */
};

typedef VECTOR(struct pbs_row) pbs_row_vector;

/* Appends a job or an array, and with `subjobs` also those. If `tasks` is not NULL, appends just those. */
void pbs_rows_add(struct cluster_cache *cache, const job_vector *family, bool subjobs, const char *tasks,
                  pbs_row_vector *rows);
/* Appends all that the query finds. With `ended_too` that takes in the last two weeks. */
bool pbs_rows_list(struct cluster_cache *cache, struct job_filter filter, bool ended_too, bool subjobs,
                   pbs_row_vector *rows, struct error *err);

const char *pbs_row_queue(struct cluster_cache *cache, const struct pbs_row *row);
/* "n1/0*4+n2/0*4". NULL if it has not started. */
const char *pbs_row_hosts(struct arena *arena, const struct pbs_row *row);
/* The first of rota why's findings for a job that waits. NULL for any other. */
const char *pbs_row_comment(struct cluster_cache *cache, const struct pbs_row *row);
/* What qstat -f shows, but for the comment. */
void pbs_row_describe(struct cluster_cache *cache, const struct pbs_row *row, struct attributes *attributes);
