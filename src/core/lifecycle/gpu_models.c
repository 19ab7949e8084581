#include "core/lifecycle/gpu_models.h"

#include "core/lifecycle/state.h"

static void add_model(struct arena *arena, gpu_model_vector *models, struct gpu_model model)
{
    vector_each (known, models) {
        if (text_equal(known->name, model.name) && known->memory_bytes == model.memory_bytes)
            return;
    }
    arena_push(arena, models, model);
}

static void add_models(struct arena *arena, gpu_model_vector *models, const struct live_partition *partition,
                       const char *name)
{
    vector_each (member, &partition->members) {
        const struct host *host = *member;
        uint32_t device = 0;
        vector_each (gres, &host->hardware->gres) {
            for (uint64_t i = 0; gres_is_gpu(gres) && i < gres->count && !host->stored->owner.set;
                 i++, device++) {
                uint64_t bytes = host_gpu_memory_bytes(host, device);
                if (bytes)
                    add_model(arena, models, (struct gpu_model){ gres->type, bytes, name });
            }
        }
    }
}

static int compare_models(const void *left, const void *right)
{
    return COMPARE(((const struct gpu_model *)left)->memory_bytes,
                   ((const struct gpu_model *)right)->memory_bytes);
}

void core_gather_gpu_models(struct core *core, struct arena *arena, struct job_facts *facts)
{
    struct inventory *inventory = &core->inventory;
    inventory_lay_out(inventory);
    const struct live_partition *own = inventory_find_partition(inventory, job_partition(facts->job));
    if (own)
        add_models(arena, &facts->gpu_models, own, job_partition(facts->job));
    vector_each (partition, &inventory->partitions) {
        if (partition != own && !partition->settings.hidden)
            add_models(arena, &facts->gpu_models, partition, partition->settings.name);
    }
    vector_sort(&facts->gpu_models, compare_models);
    const struct node_alloc *alloc = &facts->job->allocation->node_allocs.items[0];
    const struct host *host = inventory_find_host(inventory, alloc->node);
    if (host && alloc->gpus.count)
        facts->gpu_memory_bytes = host_gpu_memory_bytes(host, host_gpu_of(host, alloc, 0));
}
