/* sacct_json.h: a job's record, with its steps, as JSON. */
#pragma once

#include "cli/slurm/listing/json.h"

/* The caller owns the result. */
json_t *sacct_json(const struct row *job, const row_vector *steps);
