/* job_json.h: a job as REST shows it. The caller owns each result. */
#pragma once

#include "web/api/api_call.h"
#include "web/api/job_index.h"

/* What a list has of a job, a task or a block of tasks. */
json_t *job_summary_json(struct api_call *api, const struct job *job, int64_t now_ms);
/* Turns the summary of one of an array's members into that of them all. */
void job_summary_widen(json_t *summary, const char *label, const struct state_counts *counts,
                       struct span span, int64_t now_ms);
/* Adds what the page of a single job has as well. */
void job_summary_add_details(json_t *summary, const struct job *job);
json_t *job_step_json(const struct job_step *step, int64_t now_ms);
