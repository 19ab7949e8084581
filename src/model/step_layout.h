/* step_layout.h: works out on which of a step's nodes each rank runs. */
#pragma once

#include "model/job.h"

#define STEP_MAX_TASKS (1U << 22)

/* Gives each rank's node, as an index into `step->node_allocs`. step_launch.h describes `task_nodes`; if that
 * list is empty, an arbitrary distribution is laid out in blocks. Returns false if the list does not agree
 * with the node allocations. */
bool step_layout(struct arena *arena, const struct job_step *step, const u32_vector *task_nodes,
                 u32_vector *node_of_rank, struct error *err);
/* Returns the ranks that run on the node, in rising order. */
u32_vector step_layout_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node);
uint64_t step_task_count(const struct job_step *step);
/* Finds the node's index in `step->node_allocs`. Returns false if the step has no such node. */
bool step_find_node(const struct job_step *step, const char *name, uint32_t *node);
