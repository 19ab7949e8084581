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

const char *node_state_word(const struct node *node)
{
    if (node->down)
        return "down";
    if (node->drain)
        return node->used_cpus ? "draining" : "drained";
    if (node->power != POWER_ON)
        return node->power == POWER_STARTING   ? "starting"
               : node->power == POWER_STOPPING ? "stopping"
                                               : "off";
    if (!node->responding)
        return "silent";
    return !node->used_cpus ? "idle" : node->used_cpus < node->hardware.cpus ? "mixed" : "allocated";
}
