/* step_layout.h: which of a step's nodes each rank runs on. */
#pragma once

#include "model/job.h"

#define STEP_MAX_TASKS (1U << 22)

/* Gives each rank's index in `step->shares`. `task_nodes` is as in step_launch.h; without it an arbitrary
 * distribution is taken as blocks. False if it does not agree with the node allocations. */
bool step_layout(struct arena *arena, const struct job_step *step, const u32_vector *task_nodes,
                 u32_vector *node_of_rank, struct error *err);
/* In rising order. */
u32_vector step_layout_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node);
uint64_t step_task_count(const struct job_step *step);
/* The node's index in `step->shares`. False if the step has no such node. */
bool step_find_node(const struct job_step *step, const char *name, uint32_t *node);
