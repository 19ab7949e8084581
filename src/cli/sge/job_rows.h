/* job_rows.h: turns jobs into the rows of Grid Engine's listings. */
#pragma once

#include "base/map.h"
#include "cli/sge/sge.h"

/* A row stands for a job, an array task that has started, or all of an array's tasks that wait in one
 * state. */
struct sge_row {
    const struct job *job;
    const char *state; /* The state in Grid Engine's letters, such as "r" or "hqw". */
    const char *tasks; /* The indices, or NULL if the job is not in an array. */
};

typedef VECTOR(struct sge_row) sge_row_vector;

/* For each job that has been tried before, maps the job's id to its previous attempt. */
bool sge_find_earlier_attempts(struct cluster_cache *cache, const job_vector *jobs, struct map *earlier,
                               struct error *err);
/* Makes the rows: first the jobs that have started, by id, and then the waiting jobs, by priority. With
 * `each_task`, every array task has a row of its own. */
bool sge_rows_make(struct cluster_cache *cache, job_vector *jobs, bool each_task, sge_row_vector *rows,
                   struct error *err);

bool sge_row_has_started(const struct sge_row *row);
double sge_row_priority(const struct sge_row *row); /* Returns a number from 0 to 1. */
/* Appends the columns that every listing starts with, from the id to the time, and then a space. */
void sge_row_format_start(struct arena *arena, const struct sge_row *row, struct buffer *out);
/* Returns "QUEUE@HOST" for the place where the job's script runs, or "" if the job has not started. */
const char *sge_row_instance(struct arena *arena, const struct sge_row *row);

/* Returns the job's -l settings. For a job of another dialect, returns the settings that would ask for the
 * same. */
string_vector sge_job_resources(struct arena *arena, const struct job *job);
/* Returns the comma-separated ids of the jobs that this job still waits for, or NULL if there are none. */
const char *sge_job_predecessors(struct arena *arena, const struct job *job);
