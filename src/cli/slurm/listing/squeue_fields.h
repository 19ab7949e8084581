/* squeue_fields.h: lists the columns that squeue offers. */
#pragma once

#include "cli/slurm/listing/table.h"

extern const struct field_table squeue_job_fields, squeue_step_fields;
