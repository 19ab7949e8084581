/* step_refs.h: parses and matches the ids of the jobs and steps that a listing is asked for. */
#pragma once

#include "model/job_names.h"

/* A job or a step as users name it, such as "12" or "12_3.batch". */
struct step_ref {
    struct job_ref job;
    const char *step; /* NULL means the job and all of its steps. */
};

/* The jobs that are named with one step, or with none. */
struct step_names {
    const char *step;
    job_names jobs;
};

/* The references in the order given, with the indexes that step_refs_parse makes of them. */
typedef struct {
    struct step_ref *items;
    size_t count, capacity;
    job_names jobs;
    VECTOR(struct step_names) by_step; /* Sorted by step. */
} step_ref_vector;

/* Appends a reference for each id in a comma-separated list. */
bool step_refs_parse(struct arena *arena, const char *text, step_ref_vector *refs, struct error *err);
/* Whether any reference names this step of the job. If `step` is NULL, the question is about the job itself.
 * An empty list of references names everything. */
bool step_refs_name(const step_ref_vector *refs, const struct job *job, const char *step);
/* Narrows the filter to the jobs that are named. */
void step_refs_narrow(struct arena *arena, const step_ref_vector *refs, struct job_filter *filter);
/* Cuts a block of array tasks down to the tasks that are named. If only one task is left, the block becomes
 * that task. */
void step_refs_cut_block(struct arena *arena, const step_ref_vector *refs, struct job *job);
