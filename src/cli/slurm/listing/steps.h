/* steps.h: the steps of an attempt, as listings show them. */
#pragma once

#include "cli/slurm/listing/step_refs.h"
#include "cli/slurm/listing/value.h"
#include "client/client.h"

struct step {
    const char *id; /* What follows the dot: "batch", "0". */
    const char *name;
    const struct job_step *record; /* NULL for the batch script. */
    /* The job, narrowed to the step's own state, times, shares and outcome. A step's row points to this as
     * its job, so the facts of jobs serve for steps. */
    struct job as_job;
    struct allocation run;
    const char *pids; /* With commas. Only sstat finds them out. */
};

/* Adds the steps that have ended to the runs of these jobs, which come with those that have not. */
bool steps_fetch_ended(struct client *client, struct arena *arena, job_vector *jobs, struct error *err);
/* Appends a row for each of the job's steps that `refs` name. */
void steps_add_rows(struct arena *arena, const struct row *job, const step_ref_vector *refs,
                    row_vector *rows);
