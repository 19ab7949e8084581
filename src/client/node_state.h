/* node_state.h: a node's state in one word, as rota's own front ends give it. */
#pragma once

#include "model/node.h"

/* "idle", "mixed", "allocated", "draining", "drained", "down" or "silent"; or for a pool's node, "off",
 * "starting" or "stopping". */
const char *node_state_word(const struct node *node);
bool node_needs_attention(const struct node *node);
