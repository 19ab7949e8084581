/* step_refs.h: the jobs and steps that a listing is asked for. */
#pragma once

#include "model/job_filter.h"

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
