/* gpu_numbering.h: gives each of a node's GPUs its number, by matching what the node declares to what its
 * agent has found. A GPU keeps its number, whatever becomes of the others. */
#pragma once

#include "model/gpu.h"
#include "model/gres.h"

/* gres.conf says that the GPU with this device file is offered, and under which type. */
struct gpu_file {
    const char *path;
    const char *type; /* NULL if gres.conf gives none. */
};

typedef VECTOR(struct gpu_file) gpu_file_vector;

struct gpu_sources {
    const gpu_vector *earlier;       /* The node's GPUs so far, by number. */
    const struct gpu_report *report; /* What the agent has found. */
    gpu_file_vector files;           /* If there are any, no other GPU is offered. */
};

/* Returns the list of resources of a node that declares none: an entry for each model of GPU that it has, or
 * had and has lost. */
gres_vector gpu_numbering_detect(struct arena *arena, const struct gpu_sources *sources);
/* Gives each entry of GPUs its `model`, if all of its GPUs have the same one. An entry with a type of the
 * site's own choosing gets none, since a site may choose "a100_80gb" to keep those GPUs from jobs that ask
 * for "a100". */
void gpu_numbering_note_models(struct arena *arena, gres_vector *gres, const gpu_vector *gpus);
/* Returns one GPU for each that `gres` counts, in the same order. Where nothing that was found suits, the GPU
 * is missing, or a stand-in if the machine has never had a driver. The result borrows from the arguments. */
gpu_vector gpu_numbering_match(struct arena *arena, const gres_vector *gres,
                               const struct gpu_sources *sources);
