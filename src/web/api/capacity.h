/* capacity.h: says how much of each resource a node has, and how much of it jobs hold. */
#pragma once

#include "client/node_state.h"

enum resource {
    RESOURCE_CPUS,
    RESOURCE_MEMORY,
    RESOURCE_GPUS,
};

#define RESOURCE_COUNT (RESOURCE_GPUS + 1)

struct capacity {
    uint64_t total, allocated;
    uint64_t free; /* This leaves out whatever is out of service or reserved. */
};

const char *resource_name(enum resource resource); /* Returns "cpus", "memory_bytes" or "gpus". */
struct capacity node_capacity(const struct node *node, enum resource resource);

enum gpu_standing {
    GPU_FREE,
    GPU_HELD,
    GPU_UNAVAILABLE, /* No job holds the GPU, but it or its node is out of service or reserved. */
};

#define GPU_STANDING_COUNT (GPU_UNAVAILABLE + 1)

enum gpu_standing gpu_standing(const struct node *node, const struct gpu *gpu);
const char *gpu_standing_name(enum gpu_standing standing); /* Returns "free", "held" or "unavailable". */
/* Returns the driver's name for the GPU, or else its type. */
const char *gpu_model_name(const struct gpu *gpu);
/* Returns NULL if the GPU is not measured, or if the caller may not see its figures. */
const struct gpu_sample *gpu_latest_sample(const struct node *node, const struct gpu *gpu);
