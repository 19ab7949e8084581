#include "node/exec/gpu_share_variables.h"

#include "base/size.h"

#include <string.h>

/* This variable lists the entries that rota has added, so that they can be told from the user's own. */
#define ADDED "ROTA_GPU_DEFAULTS"

static const char *name_of(struct arena *arena, const char *entry)
{
    return arena_copy(arena, entry, strcspn(entry, "="));
}

static void remove_inherited(struct variables *environment)
{
    string_vector entries = text_split(environment->arena, variables_get(environment, ADDED), " ");
    vector_each (entry, &entries) {
        const char *name = name_of(environment->arena, *entry), *equals = strchr(*entry, '=');
        if (equals && text_equal(variables_get(environment, name), equals + 1))
            variables_unset(environment, name);
    }
    if (entries.count)
        variables_unset(environment, ADDED);
}

/* A process's context and its libraries' workspaces count towards its share, but lie outside a framework's
 * pool. */
static double pool_part_of(uint64_t bytes)
{
    return bytes ? MAX(MIN(1 - (double)GIB / (double)bytes, 0.9), 0.25) : 0.75;
}

static string_vector entries_for(const struct variables *environment, const struct node_alloc *alloc,
                                 uint32_t processes)
{
    struct arena *arena = environment->arena;
    uint64_t bytes = alloc->gpu_memory_bytes / processes;
    double part = (double)alloc->gpu_thousandths / WHOLE_GPU / processes, pool = pool_part_of(bytes);
    double fraction = MAX(part * pool, 0.0001);
    string_vector entries = { 0 };
    arena_push(arena, &entries, arena_printf(arena, "ROTA_GPU_MEMORY_FRACTION=%.4f", fraction));
    /* JAX refuses to start if both of its names for the fraction are set. */
    if (!variables_get(environment, "XLA_CLIENT_MEM_FRACTION"))
        arena_push(arena, &entries, arena_printf(arena, "XLA_PYTHON_CLIENT_MEM_FRACTION=%.4f", fraction));
    arena_push(arena, &entries, "TF_FORCE_GPU_ALLOW_GROWTH=true");
    if (bytes) {
        arena_push(arena, &entries, arena_printf(arena, "ROTA_GPU_MEMORY_MB=%" PRIu64, bytes / MIB));
        arena_push(arena, &entries, arena_printf(arena, "CUPY_GPU_MEMORY_LIMIT=%.0f", (double)bytes * pool));
    }
    if (gres_count(&alloc->gres, "mps", NULL))
        arena_push(arena, &entries,
                   arena_printf(arena, "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=%u",
                                MAX(alloc->gpu_thousandths / 10 / processes, 1)));
    return entries;
}

void gpu_share_variables_add(struct variables *environment, const struct node_alloc *alloc,
                             uint32_t processes)
{
    remove_inherited(environment);
    if (!alloc->gpu_thousandths)
        return;
    struct arena *arena = environment->arena;
    string_vector entries = entries_for(environment, alloc, MAX(processes, 1)), added = { 0 };
    vector_each (entry, &entries) {
        if (!variables_get(environment, name_of(arena, *entry)))
            arena_push(arena, &added, *entry);
    }
    variables_put_all(environment, &added);
    variables_set(environment, ADDED, text_join(arena, &added, " "));
}
