/* tres.h: counts and formats amounts of what Slurm calls trackable resources (TRES), as in
 * "cpu=2,mem=1G,node=1,billing=2,gres/gpu=1". */
#pragma once

#include "cli/slurm/listing/value.h"
#include "model/job.h"

struct tres {
    uint64_t cpus, memory_bytes, nodes, billing;
    gres_vector gres, licenses; /* Each name has one entry, which sums all of its types. */
    uint64_t gpu_memory_bytes;  /* The memory of the shares of GPUs. */
    gres_vector gpu_types;      /* The GPUs that have a type are listed again here, by type. */
};

void tres_add_gres(struct arena *arena, struct tres *tres, const char *name, uint64_t count);
void tres_add_gres_list(struct arena *arena, struct tres *tres, const gres_vector *list);
struct tres tres_requested(struct arena *arena, const struct job *job);
/* The result is empty until the job starts. */
struct tres tres_allocated(struct arena *arena, const struct job *job);
/* Returns what the row's job or step holds. A step has no billing or licences of its own. */
struct tres tres_of_row(const struct row *row);

/* Formats the amounts that are not 0. sacct asks for alphabetical order. */
struct value tres_value(struct view *view, const struct tres *tres, bool alphabetical);
