/* gres.h: defines counted resources, such as a node's GPUs ("gpu:a100:2") or a cluster's licences
 * ("matlab:4"). Slurm calls them generic resources, or GRES. */
#pragma once

#include "base/error.h"
#include "base/record.h"

/* Shares of a GPU are counted in thousandths. */
#define WHOLE_GPU UINT64_C(1000)

struct gres {
    const char *name;
    const char *type; /* On a node, NULL means no type. In a request, it means any type. */
    uint64_t count;
    /* For a node's GPUs, their model, by any of whose names a job may ask for them. May be NULL. */
    const char *model;
};

typedef VECTOR(struct gres) gres_vector;

extern const struct record_type gres_type;

/* Appends each NAME[:TYPE][:COUNT] of a comma-separated list. A count may end in K, M or G. */
bool gres_parse(struct arena *arena, const char *text, gres_vector *list, struct error *err);
void gres_format(const gres_vector *list, struct buffer *out);
bool gres_is_gpu(const struct gres *gres);
/* Returns whether the resource counts equal parts of a GPU, as "shard" and "mps" do. */
bool gres_is_gpu_part(const struct gres *gres);
/* Returns whether the offered resource is of the wanted kind. The counts are ignored. */
bool gres_suits(const struct gres *offered, const struct gres *wanted);
/* Adds up the entries of the list that match `name` and `type`. A NULL `type` matches every type. */
uint64_t gres_count(const gres_vector *list, const char *name, const char *type);
