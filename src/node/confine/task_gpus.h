/* task_gpus.h: narrows CUDA_VISIBLE_DEVICES to the GPUs that one task of a step is bound to. */
#pragma once

#include "node/confine/confinement.h"

/* `index` is the task's place among the step's tasks on this node, and `numa_nodes` are those of its CPUs.
 * The variable gets the controller's numbers, for confine_name_gpus to translate. */
bool task_gpus_bind(const struct confinement *step, uint32_t index, uint32_t rank,
                    const struct thread_set *numa_nodes, struct variables *variables, struct error *err);
