/* cluster_views.h: listings of the nodes and partitions as one caller may see them.
 *
 * A node that a user has joined may claim any size, so such a node counts only for that user. Like the views
 * in core.h, these listings are valid only until the next event. */
#pragma once

#include "core/core.h"

/* Lists nodes as core_list_nodes does. An operator also gets other users' nodes, which are shown as members
 * of no partition. */
bool core_list_nodes_for(struct core *core, const struct caller *caller, const char *after, size_t max,
                         struct arena *arena, node_vector *nodes);
partition_vector core_list_partitions_for(struct core *core, const struct caller *caller,
                                          struct arena *arena);
