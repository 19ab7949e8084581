/* job_json.h: lists the JSON fields of jobs and steps. */
#pragma once

#include "cli/slurm/listing/json.h"

/* squeue and scontrol use these tables. */
extern const struct json_field_table json_job, json_job_state, json_step;

/* sacct's JSON shares the rest. An exit code is an object with the keys "status", "return_code" and "signal".
 */
void json_write_exit_code(struct json_document *document, uint32_t code, uint32_t signal);
void json_write_derived_exit_code(struct json_document *document, const struct row *row);
fact json_is_held, json_distribution;
