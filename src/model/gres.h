/* gres.h: counted things, such as a node's GPUs ("gpu:a100:2") or a cluster's licences ("matlab:4"). */
#pragma once

#include "base/error.h"
#include "base/record.h"

struct gres {
    const char *name;
    const char *type; /* NULL: a node's has none, and a request takes any. */
    uint64_t count;
};

typedef VECTOR(struct gres) gres_vector;

extern const struct record_type gres_type;

/* Appends each NAME[:TYPE][:COUNT] of a comma-separated list. A count may end in K, M or G. */
bool gres_parse(struct arena *arena, const char *text, gres_vector *list, struct error *err);
void gres_format(const gres_vector *list, struct buffer *out);
bool gres_is_gpu(const struct gres *gres);
/* Whether what is on offer is of the kind that is wanted. Counts play no part. */
bool gres_suits(const struct gres *offered, const struct gres *wanted);
/* How many of the list suit `name` and `type`, which may be NULL. */
uint64_t gres_count(const gres_vector *list, const char *name, const char *type);
