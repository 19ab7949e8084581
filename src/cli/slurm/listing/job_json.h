/* job_json.h: lists the JSON fields of jobs and steps. */
#pragma once

#include "cli/slurm/listing/json.h"

/* squeue and scontrol use these tables. */
extern const struct json_field_table json_job, json_step;

/* Returns an object with the keys "status", "return_code" and "signal". */
json_t *json_exit_code(const struct row *row);
