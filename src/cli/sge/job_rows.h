/* rows.h: jobs as the lines of Grid Engine's listings. */
#pragma once

#include "base/map.h"
#include "cli/sge/sge.h"

/* A job, a task that has started, or all of an array's tasks that wait in one state. */
struct sge_row {
    const struct job *job;
    const char *state; /* "r", "hqw" */
    const char *tasks; /* NULL if it is in no array. */
};

typedef VECTOR(struct sge_row) sge_row_vector;

/* Maps the id of each job that has been tried before to its attempt before the present one. */
bool sge_find_earlier_attempts(struct cluster_cache *cache, const job_vector *jobs, struct map *earlier,
                               struct error *err);
/* Those that have started by id, then those that wait in their turn. `each_task` gives every task a row. */
bool sge_rows_make(struct cluster_cache *cache, job_vector *jobs, bool each_task, sge_row_vector *rows,
                   struct error *err);

bool sge_row_has_started(const struct sge_row *row);
double sge_row_priority(const struct sge_row *row); /* From 0 to 1. */
/* The columns that every listing starts with, from the id to the time, and a space. */
void sge_row_format_start(struct arena *arena, const struct sge_row *row, struct buffer *out);
/* "QUEUE@HOST" of its script, or "" if it has not started. */
const char *sge_row_instance(struct arena *arena, const struct sge_row *row);

/* Its -l, or for a job of another dialect, what -l would say. */
string_vector sge_job_resources(struct arena *arena, const struct job *job);
/* The ids of the jobs that it still waits for, with commas. NULL if there is none. */
const char *sge_job_predecessors(struct arena *arena, const struct job *job);
