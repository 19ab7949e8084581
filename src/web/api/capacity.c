#include "web/api/capacity.h"

const char *resource_name(enum resource resource)
{
    static const char *const names[RESOURCE_COUNT] = { "cpus", "memory_bytes", "gpus" };
    return names[resource];
}

struct capacity node_capacity(const struct node *node, enum resource resource)
{
    switch (resource) {
    case RESOURCE_CPUS:
        return (struct capacity){ node->hardware.cpus, node->used_cpus };
    case RESOURCE_MEMORY:
        return (struct capacity){ node->hardware.memory_bytes, node->used_memory_bytes };
    case RESOURCE_GPUS:
        break;
    }
    return (struct capacity){ gres_count(&node->hardware.gres, "gpu", NULL),
                              gres_count(&node->used_gres, "gpu", NULL) };
}
