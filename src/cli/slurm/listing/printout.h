/* printout.h: a listing of jobs that may be too many to hold. Each page is turned into text as it arrives,
 * and only that text and the keys to sort it by are kept. */
#pragma once

#include "cli/slurm/listing/json.h"
#include "cli/slurm/listing/table.h"
#include "client/client.h"

struct printout {
    struct view *view;
    sort_order order;     /* Rows that are equal in it go by id. */
    bool every_attempt;   /* Otherwise a job's latest row displaces those of its earlier attempts. */
    bool unfold;          /* Each task of a block is printed by itself. */
    const char *json_key; /* NULL for a table. */
    const void *context;
    /* Calls printout_add for the rows that it makes of these jobs. The view's arena ends with the page. */
    void (*take_page)(struct printout *printout, job_vector *jobs);
    /* Asks for whatever else the jobs of a page need, before that. May be NULL. */
    bool (*complete_page)(struct client *client, struct arena *arena, job_vector *jobs, struct error *err);
    /* One of these two is used. */
    void (*add_lines)(const void *context, const struct row *row, struct buffer *out);
    json_t *(*make_json)(const void *context, const struct row *row);

    /* The rest starts as zero. */
    size_t jobs_seen;
    struct arena arena;
    VECTOR(struct printout_entry *) entries;
    struct buffer text;
};

#define AUTO_PRINTOUT CLEANUP(printout_free)

/* Also tells the view the time and the cluster's name. */
bool printout_fetch(struct printout *printout, struct client *client, const struct job_query *query,
                    struct error *err);
/* The rows of one job. Even with none, it displaces the job's earlier attempts. */
void printout_add(struct printout *printout, const struct job *job, const row_vector *rows);
/* Writes the rows to stdout, after whatever `out` holds. */
void printout_write(struct printout *printout, struct buffer *out);
void printout_free(struct printout *printout);
