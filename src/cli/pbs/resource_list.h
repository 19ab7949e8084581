/* shape.h: what the -l of PBS or Torque asks for, read into numbers. No cluster is needed. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/vector.h"

/* A part of a job that lies on one host. A count of 0 means "not asked". */
struct chunk {
    uint32_t cpus, gpus, ranks, threads;
    uint64_t memory_bytes;
    string_vector hosts;
    string_vector others; /* NAME=VALUE, of what a site may define. */
};

struct pbs_shape {
    uint32_t chunk_count; /* From select= or nodes=. */
    struct chunk chunk;   /* The largest, which stands for all. */
    bool uneven;          /* Some were smaller. */
    bool by_nodes;        /* Torque's nodes=, where each chunk is on a node of its own. */

    struct chunk whole; /* What was asked of the job as a whole. */
    uint32_t processes;
    uint64_t process_memory_bytes, virtual_memory_bytes, file_bytes;
    struct maybe wall_s, cpu_s;
    bool scatter, pack, exclusive;
    string_vector ignored; /* Names. */
};

/* Whether the name is one of these, on every cluster. */
bool pbs_shape_knows(const char *name);
/* Adds each NAME=VALUE to a shape that starts zeroed. */
bool pbs_shape_read(struct arena *arena, const string_vector *settings, struct pbs_shape *shape,
                    struct error *err);
