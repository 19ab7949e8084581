/* reserved_nodes.h: chooses the nodes of a reservation, and its cores and GPUs on each. The inventory's
 * layout must be up to date. */
#pragma once

#include "core/lifecycle/state.h"

/* Fills in the nodes, the parts and the counts. Nodes and parts that are given are checked and kept. */
bool reserved_nodes_choose(const struct core *core, struct reservation *wanted, struct arena *arena,
                           struct error *err);
/* Returns true, and fills in *changed, if some of the reservation's nodes should give way to others. */
bool reserved_nodes_replace(const struct core *core, const struct reserved *reserved, struct arena *arena,
                            struct reservation *changed);
/* Leaves users' own nodes out of a listed reservation, since such a node counts only for its owner. A user
 * may have joined the node after the reservation was made. */
void reserved_nodes_hide_users(const struct core *core, struct reservation *view, struct arena *arena);
