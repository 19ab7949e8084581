/* printout.h: prints a listing of jobs that may be too many to hold in memory. As each page of jobs arrives,
 * its rows go to a sorter in their smallest form: a table's row as text, and a job for JSON as its encoding.
 */
#pragma once

#include "cli/slurm/listing/json.h"
#include "cli/slurm/listing/sorter.h"
#include "cli/slurm/listing/table.h"
#include "client/client.h"

struct printout {
    struct view *view;
    sort_order order; /* Rows with equal keys are sorted by job id. */
    /* If false, the rows of a job's latest attempt replace the rows of its earlier attempts. */
    bool every_attempt;
    bool unfold;          /* Each task in a block of array tasks gets its own row. */
    const char *json_key; /* The key of the JSON array, or NULL to print a table. */
    const struct json_field_table *json_fields;
    const void *context;
    /* Makes rows from one page of jobs, and calls printout_add for each job. The view's arena is freed after
     * each page. */
    void (*take_page)(struct printout *printout, job_vector *jobs);
    /* Fetches anything else that the jobs of a page need, before take_page is called. This function may be
     * NULL. */
    bool (*complete_page)(struct client *client, struct arena *arena, job_vector *jobs, struct error *err);
    /* Appends the lines of a table's row. */
    void (*add_lines)(struct printout *printout, const struct row *row, struct buffer *out);

    /* The remaining members start as zero. */
    size_t jobs_seen;
    uint32_t entry_count;
    struct sorter entries;
    struct buffer entry; /* The entry that is being made. */
    struct json_document document;
    struct table_memo memo; /* This is for add_lines. */
};

#define AUTO_PRINTOUT CLEANUP(printout_free)

/* Fetches the jobs a page at a time. Also stores the time and the cluster's name in the view. */
bool printout_fetch(struct printout *printout, struct client *client, const struct job_query *query,
                    struct error *err);
/* Adds the rows of one job. Even if there are no rows, the job replaces its earlier attempts. */
void printout_add(struct printout *printout, const struct job *job, const row_vector *rows);
/* Writes the rows to stdout, after whatever `out` holds. */
bool printout_write(struct printout *printout, struct buffer *out, struct error *err);
void printout_free(struct printout *printout);
