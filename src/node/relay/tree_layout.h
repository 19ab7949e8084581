/* tree_layout.h: the shape of a step's tree. Nodes are named by their index in the step, and node 0 is the
 * root. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Three levels below the root hold 585 nodes, and four levels hold 4,681. */
#define TREE_FAN_OUT 8U

static inline uint64_t tree_first_child(uint32_t node)
{
    return (uint64_t)node * TREE_FAN_OUT + 1;
}

/* Whether `node` is `top` or lies below it. */
static inline bool tree_contains(uint32_t top, uint32_t node)
{
    while (node > top)
        node = (node - 1) / TREE_FAN_OUT;
    return node == top;
}
