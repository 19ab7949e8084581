/* sacct_cells.h: reads the values in the current row of a table from sacct. */
#pragma once

#include "client/sacct_table.h"
#include "model/gres.h"

/* What a list such as "cpu=8,mem=16G,node=1,gres/gpu=2" says. */
struct sacct_tres {
    uint32_t cpus, nodes, billing, gpus, typed_gpus, gpu_types;
    uint64_t memory_bytes;
    const char *gpu_type; /* This is set only if the list has exactly one type. */
    gres_vector gres;     /* The GPUs of each type, and the totals of the other resources. */
    gres_vector licenses;
};

/* Returns NULL for an empty cell, as for a column that the table lacks. */
const char *sacct_cell(const struct sacct_table *table, enum sacct_column column);
/* Fails, and says that the cell is not what is `wanted`, such as "a number". */
bool sacct_malformed(const struct sacct_table *table, enum sacct_column column, const char *wanted,
                     struct error *err);
bool sacct_read_time(const struct sacct_table *table, enum sacct_column column, struct maybe *time_ms,
                     struct error *err);
/* Reads the column, or else its twin `raw`, which counts in units of `raw_unit_s`. */
bool sacct_read_duration(const struct sacct_table *table, enum sacct_column column, enum sacct_column raw,
                         int64_t raw_unit_s, struct maybe *seconds, struct error *err);
bool sacct_read_tres(const struct sacct_table *table, enum sacct_column column, struct arena *arena,
                     struct sacct_tres *tres, struct error *err);
