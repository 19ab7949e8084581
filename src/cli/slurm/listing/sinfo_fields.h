/* sinfo_fields.h: lists the columns that sinfo offers. */
#pragma once

#include "cli/slurm/listing/table.h"

extern const struct field_table sinfo_fields;
