/* node_state.h: a node's state in one word, as `rota top`, the API and the metrics give it. */
#pragma once

#include "model/node.h"

/* Returns "idle", "mixed", "allocated", "maintenance", "draining", "drained", "down" or "silent". A node of a
 * pool may also be "off", "starting" or "stopping". */
const char *node_state_word(const struct node *node);
