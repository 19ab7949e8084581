/* waits.h: says in words what a run's sleeping processes are waiting for. */
#pragma once

#include "node/confine/process_tree.h"

/* Returns a line for each of the first few places, such as "python3 (process 77 on n1) waits for a lock".
 * Processes that only wait for their children or for a step are left out. Returns NULL if none is left. */
const char *waits_describe(struct arena *arena, const struct process_tree *tree, const char *node);
