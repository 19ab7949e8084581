/* sacct_json.h: turns a job and its steps into sacct's JSON. */
#pragma once

#include "cli/slurm/listing/json.h"

/* The caller owns the result. */
json_t *sacct_json(const struct row *job, const row_vector *steps);
