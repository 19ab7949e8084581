/* mapping.h: says which ranks share a node, in the forms that MPI libraries read. This module does no I/O. */
#pragma once

#include "base/vector.h"

/* Returns the value of PMI_process_mapping. "(vector,(0,2,4))" puts four ranks on each of two nodes, starting
 * at node 0, and repeats until the ranks run out. Returns NULL if the text is too long for a value, and MPICH
 * then compares host names. */
const char *pmi_mapping_vector(struct arena *arena, const u32_vector *node_of_rank);
/* Returns the ranks of each node in turn, as in "0,2;1,3". */
const char *pmi_mapping_by_node(struct arena *arena, const u32_vector *node_of_rank, size_t node_count);
u32_vector pmi_mapping_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node);
/* Returns the ranks as a list, as in "0,2". */
const char *pmi_mapping_list(struct arena *arena, const u32_vector *ranks);
