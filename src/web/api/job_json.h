/* job_json.h: turns a job into the JSON that the API returns. The caller owns each result. */
#pragma once

#include "web/api/api_call.h"
#include "web/api/job_index.h"

/* Returns the members that a list shows for a job, an array task or a block of array tasks. */
json_t *job_summary_json(struct api_call *api, const struct job *job, int64_t now_ms);

/* What the live tasks of an array are doing. */
struct array_activity {
    const struct job *waiting; /* The largest block of waiting tasks, or NULL. */
    uint64_t waiting_count;
    uint64_t cpus, gpus, memory_bytes; /* These and the nodes are what the started tasks hold together. */
    string_vector nodes;
};

/* The activity borrows from the job. An ended job adds nothing. */
void array_activity_add(struct array_activity *activity, const struct job *job, struct arena *arena);
/* Turns the summary of one member of an array into the summary of the whole array. */
void job_summary_widen(json_t *summary, const char *label, const struct state_counts *counts,
                       struct span span, struct array_activity *activity, int64_t now_ms);
/* Returns an object that has the count of each state that occurs. */
json_t *state_counts_json(const struct state_counts *counts);
/* Adds the further members that the page of a single job shows. */
void job_summary_add_details(json_t *summary, const struct job *job);
json_t *job_step_json(const struct job_step *step, int64_t now_ms);
