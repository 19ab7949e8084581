#include "model/resources.h"

#include "base/text.h"

RECORD_TYPE(memory_request, FIELD(memory_request, basis), FIELD(memory_request, bytes));

RECORD_TYPE(resources, FIELD(resources, min_nodes), FIELD(resources, max_nodes), FIELD(resources, tasks),
            FIELD(resources, tasks_per_node), FIELD(resources, tasks_per_gpu),
            FIELD(resources, cpus_per_task), FIELD(resources, cpus_per_gpu),
            FIELD(resources, min_cpus_per_node), FIELD_IN_PLACE(resources, memory, memory_request),
            FIELD(resources, gpus), FIELD(resources, gpus_per_node), FIELD(resources, gpus_per_task),
            FIELD(resources, gpu_type), FIELD_VECTOR_OF(resources, gres, gres),
            FIELD_VECTOR_OF(resources, licenses, gres), FIELD(resources, exclusive),
            FIELD(resources, overcommit), FIELD(resources, spread), FIELD(resources, constraint),
            FIELD(resources, prefer), FIELD(resources, nodelist), FIELD(resources, exclude),
            FIELD(resources, min_sockets), FIELD(resources, min_cores_per_socket),
            FIELD(resources, min_threads_per_core), FIELD(resources, min_tmp_disk_bytes),
            FIELD(resources, host_pattern), FIELD(resources, architecture), FIELD(resources, hint),
            FIELD(resources, max_switches), FIELD(resources, switch_wait_s),
            FIELD(resources, gpu_memory_bytes));

static uint32_t clamp(uint64_t count)
{
    return (uint32_t)MIN(count, UINT32_MAX);
}

bool resources_set_gres(struct arena *arena, struct resources *resources, const char *text, struct error *err)
{
    gres_vector asked = { 0 };
    if (!text_equal_nocase(text, "none") && !gres_parse(arena, text, &asked, err))
        return false;
    resources->gres = (gres_vector){ 0 };
    resources->gpus_per_node = 0;
    vector_each (gres, &asked) {
        if (!gres->count)
            continue;
        if (!gres_is_gpu(gres)) {
            arena_push(arena, &resources->gres, *gres);
            continue;
        }
        if (resources->gpus_per_node)
            return error_set(err, ERR_GRES, "\"%.60s\" names GPUs twice; ask for one kind of GPU", text);
        resources->gpus_per_node = clamp(gres->count);
        resources->gpu_type = gres->type;
    }
    return true;
}

uint32_t resources_task_count(const struct resources *resources, uint32_t nodes)
{
    if (resources->tasks)
        return resources->tasks;
    uint64_t gpus = MAX(resources->gpus, (uint64_t)resources->gpus_per_node * nodes);
    if (resources->tasks_per_gpu && gpus)
        return clamp(number_multiply(gpus, resources->tasks_per_gpu));
    if (resources->gpus_per_task && gpus)
        return clamp(MAX(gpus / resources->gpus_per_task, 1));
    return clamp((uint64_t)nodes * MAX(resources->tasks_per_node, 1));
}

uint64_t resources_gpus_of_tasks(const struct resources *resources, uint64_t tasks)
{
    return resources->tasks_per_gpu ? number_divide_up(tasks, resources->tasks_per_gpu)
                                    : number_multiply(tasks, resources->gpus_per_task);
}

uint32_t resources_gpu_count(const struct resources *resources, uint32_t nodes)
{
    uint64_t for_tasks = resources_gpus_of_tasks(resources, resources_task_count(resources, nodes));
    return clamp(MAX(MAX(resources->gpus, (uint64_t)resources->gpus_per_node * nodes), for_tasks));
}

const struct gres *resources_gpu_parts(const struct resources *resources)
{
    vector_each (gres, &resources->gres) {
        if (gres_is_gpu_part(gres))
            return gres;
    }
    return NULL;
}

bool resources_want_share(const struct resources *resources)
{
    return resources->gpu_memory_bytes ? !resources_gpu_count(resources, 1)
                                       : resources_gpu_parts(resources) != NULL;
}

uint32_t resources_cpu_count(const struct resources *resources, uint32_t nodes)
{
    uint64_t tasks = resources->overcommit ? nodes : resources_task_count(resources, nodes);
    uint64_t cpus = tasks * MAX(resources->cpus_per_task, 1);
    cpus = MAX(cpus, (uint64_t)resources_gpu_count(resources, nodes) * resources->cpus_per_gpu);
    return clamp(MAX(cpus, (uint64_t)nodes * resources->min_cpus_per_node));
}

uint64_t memory_request_bytes(struct memory_request memory, uint64_t cpus, uint64_t gpus, uint64_t node_bytes)
{
    switch (memory.basis) {
    case MEMORY_NONE:
        break;
    case MEMORY_PER_NODE:
        return memory.bytes;
    case MEMORY_PER_CPU:
        return number_multiply(memory.bytes, cpus);
    case MEMORY_PER_GPU:
        return number_multiply(memory.bytes, gpus);
    case MEMORY_WHOLE_NODE:
        return node_bytes;
    }
    return 0;
}
