/* steps.h: fetches the steps of a job's attempt, and turns them into rows for listings. */
#pragma once

#include "cli/slurm/listing/step_refs.h"
#include "cli/slurm/listing/value.h"
#include "client/client.h"

struct step {
    const char *id; /* The part of the id after the dot, such as "batch" or "0". */
    const char *name;
    const struct job_step *record; /* NULL for the batch script. */
    /* A copy of the job that has the step's own state, times, node allocations and outcome. A step's row
     * points to this copy as its job, so the facts about jobs work for steps too. */
    struct job as_job;
    struct allocation allocation;
    const char *pids; /* A comma-separated list, which only sstat fills. */
};

/* The jobs arrive with only their running steps. This function fetches the steps that have ended, and adds
 * them to each job's allocation. */
bool steps_fetch_ended(struct client *client, struct arena *arena, job_vector *jobs, struct error *err);
/* Appends a row for each of the job's steps that `refs` name. */
void steps_add_rows(struct arena *arena, const struct row *job, const step_ref_vector *refs,
                    row_vector *rows);
