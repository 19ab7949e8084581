/* gpu_models.h: defines the kinds of GPU that a cluster has, as the findings need them. */
#pragma once

#include "base/vector.h"

struct gpu_model {
    const char *name; /* The type under which nodes offer the model, or NULL. */
    uint64_t memory_bytes;
    const char *partition; /* A partition that has the model. The job's own is preferred. */
};

/* Each model is listed once, the smallest first. */
typedef VECTOR(struct gpu_model) gpu_model_vector;
