/* sacct_fields.h: lists the columns that sacct offers. */
#pragma once

#include "cli/slurm/listing/table.h"

extern const struct field_table sacct_fields;
