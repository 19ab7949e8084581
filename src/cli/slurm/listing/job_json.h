/* job_json.h: jobs and steps as JSON. */
#pragma once

#include "cli/slurm/listing/json.h"

extern const struct json_field_table json_job, json_step; /* For squeue and scontrol. */

/* {"status", "return_code", "signal"} */
json_t *json_exit_code(const struct row *row);
