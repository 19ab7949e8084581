/* closed_gpus.h: explains that a waiting job could use GPUs which are out of service. */
#pragma once

#include "core/explain/findings.h"
#include "model/node.h"

struct closed_gpu {
    const char *node;
    const struct gpu *gpu;
    uint32_t number;
};

typedef VECTOR(struct closed_gpu) closed_gpu_vector;

/* Appends the node's GPUs that are out of service and suit `type`, which may be NULL.
 * The entries borrow from the node. */
void closed_gpus_gather(struct arena *arena, const struct node *node, const char *type,
                        closed_gpu_vector *closed);
void closed_gpus_explain(struct findings *findings, const closed_gpu_vector *closed);
