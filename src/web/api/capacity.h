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
};

const char *resource_name(enum resource resource); /* Returns "cpus", "memory_bytes" or "gpus". */
struct capacity node_capacity(const struct node *node, enum resource resource);
