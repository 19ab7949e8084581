/* tres.h: amounts of "trackable resources", as in "cpu=2,mem=1G,node=1,billing=2,gres/gpu=1". */
#pragma once

#include "cli/slurm/listing/value.h"
#include "model/job.h"

struct tres {
    uint64_t cpus, memory_bytes, nodes, billing;
    gres_vector gres, licenses; /* One entry for each name, whatever the type. */
};

void tres_add_gres(struct arena *arena, struct tres *tres, const char *name, uint64_t count);
struct tres tres_requested(struct arena *arena, const struct job *job);
struct tres tres_allocated(struct arena *arena, const struct job *job); /* Empty until it starts. */

/* Amounts of 0 are left out. sacct writes the rest in alphabetical order. */
struct value tres_value(struct view *view, const struct tres *tres, bool alphabetical);
