/* gpu_binding.h: describes which of a step's GPUs each task sees. */
#pragma once

#include "model/binding.h"

enum gpu_bind_kind {
    GPU_BIND_NONE,
    GPU_BIND_CLOSEST,  /* A task sees the GPUs that are near its CPUs. */
    GPU_BIND_PER_TASK, /* Each task in turn sees the next `count` GPUs. */
    GPU_BIND_SINGLE,   /* Each GPU in turn serves the next `count` tasks. */
    GPU_BIND_LIST,
};

struct gpu_binding {
    enum gpu_bind_kind kind;
    bool verbose;
    uint32_t count;
    binding_list list;
};

/* Reads the value of --gpu-bind, or the binding of gres/gpu in --tres-bind. NULL gives GPU_BIND_NONE. */
bool gpu_binding_parse(struct arena *arena, const char *text, struct gpu_binding *binding, struct error *err);
/* Returns the GPUs that the node's task number `task` sees, from the step's `gpus` on that node. `near` lists
 * those that are near the task's CPUs, and may be empty. If the binding names more GPUs than there are, the
 * count starts again at the first GPU, and *overruns is set. */
u32_vector gpu_binding_apply(struct arena *arena, const struct gpu_binding *binding, uint32_t task,
                             const u32_vector *gpus, const u32_vector *near, bool *overruns);
