/* capacity.h: what nodes have, and how much of that jobs hold. */
#pragma once

#include "model/node.h"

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
/* "idle", "mixed", "allocated", "draining", "drained", "down" or "silent"; or for a pool's node,
 * "off", "starting" or "stopping". */
const char *node_state_word(const struct node *node);
