#include "node/confine/task_gpus.h"

#include "model/gpu_binding.h"
#include "model/slurm_variables.h"

#include <stdio.h>
#include <unistd.h>

static u32_vector gpus_in(struct arena *arena, const struct confinement *step,
                          const struct thread_set *numa_nodes)
{
    u32_vector gpus = { 0 };
    vector_each (device, &step->plan->devices) {
        uint32_t number = (uint32_t)maybe_or(device->number, UINT32_MAX);
        if (device->numa_node.set && thread_set_has(numa_nodes, (uint32_t)device->numa_node.value) &&
            u32s_contain(&step->gpus, number))
            arena_push(arena, &gpus, number);
    }
    return gpus;
}

bool task_gpus_bind(const struct confinement *step, uint32_t index, uint32_t rank,
                    const struct thread_set *numa_nodes, struct variables *variables, struct error *err)
{
    struct arena *arena = variables->arena;
    struct gpu_binding binding;
    if (!gpu_binding_parse(arena, step->step.launch->gpu_bind, &binding, err))
        return false;
    bool overruns;
    u32_vector near = gpus_in(arena, step, numa_nodes);
    struct node_alloc seen = { .gpus =
                                   gpu_binding_apply(arena, &binding, index, &step->gpus, &near, &overruns) };
    const char *list = node_alloc_gpu_list(arena, &seen);
    variables_set(variables, "CUDA_VISIBLE_DEVICES", list);
    if (overruns)
        dprintf(
            STDERR_FILENO,
            "rota: warning: task %u is bound to more than the step's %zu GPU%s on %s, so it gets GPU %s\n",
            rank, step->gpus.count, text_plural(step->gpus.count), step->spool->node, list);
    if (binding.verbose)
        dprintf(STDERR_FILENO, "gpu-bind: %s, task %u: GPU %s\n", step->spool->node, rank, list);
    return true;
}
