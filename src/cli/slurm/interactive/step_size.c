#include "cli/slurm/interactive/step_size.h"

static void inherit_counts(const struct resources *merged, bool has_relative, struct resources *shape)
{
    const struct resources typed = *shape;
    /* As in Slurm, --nodelist does not change the number of nodes. It only names nodes that must be among
     * them. */
    bool picks_nodes = typed.min_nodes || typed.exclude || has_relative;
    if (!picks_nodes) {
        shape->min_nodes = merged->min_nodes;
        shape->max_nodes = merged->max_nodes;
    }
    shape->tasks_per_node = merged->tasks_per_node;
    bool tasks_follow =
        typed.tasks_per_node || typed.tasks_per_gpu || (picks_nodes && merged->tasks_per_node);
    if (!tasks_follow)
        shape->tasks = merged->tasks;
    if (typed.tasks && !typed.tasks_per_node &&
        typed.tasks > (uint64_t)shape->tasks_per_node * shape->max_nodes)
        shape->tasks_per_node = 0;
    if (typed.tasks && typed.tasks_per_node && !picks_nodes)
        shape->min_nodes = shape->max_nodes = (uint32_t)number_divide_up(typed.tasks, typed.tasks_per_node);
    if (shape->tasks && shape->tasks < shape->min_nodes)
        shape->min_nodes = shape->max_nodes = shape->tasks;
}

void step_size_inherit(const struct resources *typed, const struct resources *merged,
                       struct step_request *step)
{
    struct resources *shape = &step->resources;
    *shape = *typed;
    inherit_counts(merged, step->relative.set, shape);
    /* A packed step uses as few of the job's nodes as it can, unless it gives a number itself. */
    if (step->packs && shape->tasks && !typed->min_nodes)
        shape->min_nodes = shape->max_nodes = 0;
    shape->overcommit = merged->overcommit;
    shape->cpus_per_task = merged->cpus_per_task;
    /* When there is no count of tasks, a typed --cpus-per-task fills each node with tasks. An inherited
     * --cpus-per-task does not, so the step gets one task on each node. */
    if (!typed->cpus_per_task && merged->cpus_per_task && !shape->tasks && !shape->tasks_per_node &&
        !shape->tasks_per_gpu)
        shape->tasks_per_node = 1;
    /* The step inherits memory for each CPU and GPUs for each task. It does not inherit memory or GPUs for
     * each node: the step may use those anyway, and taking them would keep every other step waiting. */
    if (merged->memory.basis == MEMORY_PER_CPU)
        shape->memory = merged->memory;
    if (!step->without_gpus && !resources_gpu_count(typed, 1)) {
        shape->gpus_per_task = merged->gpus_per_task;
        shape->tasks_per_gpu = shape->overcommit || !shape->tasks ? 0 : merged->tasks_per_gpu;
        shape->gpu_type = merged->gpus_per_task ? merged->gpu_type : NULL;
    }
    /* An inherited --cpus-per-task does not limit a step that asks for one task on each node. Launchers make
     * such steps, and their one task starts the real tasks on the node. */
    step->exact |=
        merged->exclusive || typed->cpus_per_task || (merged->cpus_per_task && typed->tasks_per_node != 1);
}
