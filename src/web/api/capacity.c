#include "web/api/capacity.h"

#include "base/text.h"

const char *resource_name(enum resource resource)
{
    static const char *const names[RESOURCE_COUNT] = { "cpus", "memory_bytes", "gpus" };
    return names[resource];
}

static bool takes_jobs(const struct node *node)
{
    return !(node_condition(node) & (NODE_UNAVAILABLE_FLAGS | NODE_IS_UNKNOWN | NODE_IS_RESERVED));
}

static struct capacity divide(const struct node *node, uint64_t total, uint64_t allocated)
{
    return (struct capacity){ total, allocated, takes_jobs(node) ? total - MIN(allocated, total) : 0 };
}

struct capacity node_capacity(const struct node *node, enum resource resource)
{
    switch (resource) {
    case RESOURCE_CPUS:
        return divide(node, node->hardware.cpus, node->used_cpus);
    case RESOURCE_MEMORY:
        return divide(node, node->hardware.memory_bytes, node->used_memory_bytes);
    case RESOURCE_GPUS:
        break;
    }
    struct capacity gpus = { gres_count(&node->hardware.gres, "gpu", NULL),
                             gres_count(&node->used_gres, "gpu", NULL) };
    vector_each (gpu, &node->gpus)
        gpus.free += gpu_standing(node, gpu) == GPU_FREE;
    return gpus;
}

enum gpu_standing gpu_standing(const struct node *node, const struct gpu *gpu)
{
    if (gpu->jobs.count)
        return GPU_HELD;
    return takes_jobs(node) && gpu_state(gpu) == GPU_IN_SERVICE ? GPU_FREE : GPU_UNAVAILABLE;
}

const char *gpu_standing_name(enum gpu_standing standing)
{
    static const char *const names[GPU_STANDING_COUNT] = { "free", "held", "unavailable" };
    return names[standing];
}

const char *gpu_model_name(const struct gpu *gpu)
{
    return text_or(gpu->model, text_or(gpu->type, "GPU"));
}

const struct gpu_sample *gpu_latest_sample(const struct node *node, const struct gpu *gpu)
{
    for (size_t i = 0; gpu->uuid && node->load && i < node->load->gpus.count; i++) {
        if (text_equal(node->load->gpus.items[i].uuid, gpu->uuid))
            return &node->load->gpus.items[i];
    }
    return NULL;
}
