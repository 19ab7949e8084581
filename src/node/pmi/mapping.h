/* mapping.h: which ranks share a node, in the forms that MPI libraries read. No I/O. */
#pragma once

#include "base/vector.h"

/* PMI_process_mapping: "(vector,(0,2,4))" puts four ranks on each of two nodes from node 0, and repeats until
 * the ranks run out. NULL if that takes more room than a value has; MPICH then compares host names. */
const char *pmi_mapping_vector(struct arena *arena, const u32_vector *node_of_rank);
/* The ranks of each node in turn: "0,2;1,3". */
const char *pmi_mapping_by_node(struct arena *arena, const u32_vector *node_of_rank, size_t node_count);
u32_vector pmi_mapping_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node);
/* "0,2" */
const char *pmi_mapping_list(struct arena *arena, const u32_vector *ranks);
