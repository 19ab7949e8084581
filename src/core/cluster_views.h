/* cluster_views.h: the nodes and partitions as one caller sees them. A node that a user has joined may claim
 * any size, so it counts for that user alone. What these give borrows like the views in core.h. */
#pragma once

#include "core/core.h"

/* As core_list_nodes. An operator also gets other users' nodes, as members of no partition. */
bool core_list_nodes_for(struct core *core, const struct caller *caller, const char *after, size_t most,
                         struct arena *arena, node_vector *nodes);
partition_vector core_list_partitions_for(struct core *core, const struct caller *caller,
                                          struct arena *arena);
