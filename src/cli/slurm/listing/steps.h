/* steps.h: the steps of an attempt, as listings show them. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "client/client.h"

struct step {
    const char *id; /* What follows the dot: "batch", "0". */
    const char *name;
    const struct job_step *record; /* NULL for the batch script. */
    /* The job, narrowed to the step's own state, times, shares and outcome. A step's row points to this as
     * its job, so the facts of jobs serve for steps. */
    struct job extent;
    struct job_run run;
    const char *pids; /* With commas. Only sstat finds them out. */
};

/* A job or a step as users name it: "12", "12_3.batch". */
struct step_ref {
    struct job_ref job;
    const char *step; /* NULL: the job and all of its steps. */
};

typedef VECTOR(struct step_ref) step_ref_vector;

/* Appends each of a comma-separated list. */
bool step_refs_parse(struct arena *arena, const char *text, step_ref_vector *refs, struct error *err);
/* Whether any names this step of the job, or with a NULL `step`, the whole job. No references name all. */
bool step_refs_name(const step_ref_vector *refs, const struct job *job, const char *step);
/* Narrows the filter to the jobs that are named. */
void step_refs_narrow(struct arena *arena, const step_ref_vector *refs, struct job_filter *filter);
/* Cuts a block of an array's tasks down to those that are named. A lone one becomes a task. */
void step_refs_cut_block(struct arena *arena, const step_ref_vector *refs, struct job *job);

/* Adds the steps that have ended to the runs of these jobs, which come with those that have not. */
bool steps_fetch_ended(struct client *client, struct arena *arena, job_vector *jobs, struct error *err);
/* Appends a row for each of the job's steps that `refs` name. */
void steps_add_rows(struct arena *arena, const struct row *job, const step_ref_vector *refs,
                    row_vector *rows);

/* Visits the row, or with `unfold`, each task if it is a block. Tasks are made one at a time, so a
 * million need no more memory than one. */
void job_row_visit(const struct row *row, bool unfold, void (*visit)(void *context, const struct row *row),
                   void *context);
