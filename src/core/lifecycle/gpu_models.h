/* gpu_models.h: gathers what the findings need to know of the cluster's GPUs. */
#pragma once

#include "core/core.h"
#include "core/explain/explain.h"

/* Fills in `gpu_models` and `gpu_memory_bytes`. This looks at every GPU, so call it only for a job that has
 * run out of GPU memory. The facts point into the core, and are valid only until the next event. */
void core_gather_gpu_models(struct core *core, struct arena *arena, struct job_facts *facts);
