#include "client/node_state.h"

const char *node_state_word(const struct node *node)
{
    /* The first row that matches gives the word. */
    static const struct {
        uint32_t flags; /* The node must have all of these flags. */
        const char *word;
    } words[] = {
        { NODE_IS_DOWN, "down" },
        { NODE_IS_DRAIN | NODE_IS_ALLOCATED, "draining" },
        { NODE_IS_DRAIN | NODE_IS_MIXED, "draining" },
        { NODE_IS_DRAIN, "drained" },
        { NODE_IS_POWERING_UP, "starting" },
        { NODE_IS_POWERING_DOWN, "stopping" },
        { NODE_IS_POWERED_DOWN, "off" },
        { NODE_IS_NOT_RESPONDING, "silent" },
        { NODE_IS_MAINTENANCE, "maintenance" },
        { NODE_IS_ALLOCATED, "allocated" },
        { NODE_IS_MIXED, "mixed" },
    };
    uint32_t condition = node_condition(node);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if ((condition & words[i].flags) == words[i].flags)
            return words[i].word;
    }
    return "idle";
}
