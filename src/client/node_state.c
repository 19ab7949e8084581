#include "client/node_state.h"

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

bool node_needs_attention(const struct node *node)
{
    return node->down || node->drain || (!node->responding && node->power == POWER_ON);
}
