/* sacct_json.h: lists the fields of a job and its steps in `sacct --json`. */
#pragma once

#include "cli/slurm/listing/json.h"

/* The document's context must be the struct sacct, which chooses the steps. */
extern const struct json_field_table sacct_json_job;
