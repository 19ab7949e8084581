/* capacity.h: what nodes have, and how much of that jobs hold. */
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

const char *resource_name(enum resource resource); /* "cpus", "memory_bytes", "gpus" */
struct capacity node_capacity(const struct node *node, enum resource resource);
