#include "model/gpu_binding.h"

#include "base/number.h"
#include "base/text.h"
#include "model/limits.h"

/* --gpu-bind has map_gpu: and mask_gpu: where --tres-bind has map: and mask:. Slurm takes either spelling in
 * both options. */
static bool parse_list(struct arena *arena, const char *text, binding_list *list)
{
    const char *masks = text_or(text_after_nocase(text, "mask_gpu:"), text_after_nocase(text, "mask:"));
    const char *map = text_or(text_after_nocase(text, "map_gpu:"), text_after_nocase(text, "map:"));
    string_vector words = text_split(arena, text_or(masks, map), ",");
    vector_each (word, &words) {
        if (!binding_list_add(arena, *word, masks, list))
            return false;
    }
    return list->count;
}

static bool parse_kind(struct arena *arena, const char *text, struct gpu_binding *binding)
{
    const char *per_task = text_after_nocase(text, "per_task:"), *single = text_after_nocase(text, "single:");
    if (per_task || single) {
        binding->kind = per_task ? GPU_BIND_PER_TASK : GPU_BIND_SINGLE;
        return number_parse_u32(text_or(per_task, single), &binding->count) && binding->count &&
               (single || binding->count <= LIMIT_GPUS_PER_NODE);
    }
    if (text_equal_nocase(text, "none"))
        return true;
    binding->kind = text_equal_nocase(text, "closest") ? GPU_BIND_CLOSEST : GPU_BIND_LIST;
    return binding->kind == GPU_BIND_CLOSEST || parse_list(arena, text, &binding->list);
}

bool gpu_binding_parse(struct arena *arena, const char *text, struct gpu_binding *binding, struct error *err)
{
    *binding = (struct gpu_binding){ .verbose = text_equal_nocase(text, "verbose") };
    if (!text || binding->verbose)
        return true;
    const char *after_verbose = text_after_nocase(text, "verbose,");
    binding->verbose = after_verbose;
    return parse_kind(arena, text_or(after_verbose, text), binding) ||
           error_set(err, ERR_INVALID,
                     "cannot bind GPUs by \"%.40s\"; give none, closest, per_task:N, single:N, map_gpu:LIST "
                     "or mask_gpu:LIST",
                     text);
}

u32_vector gpu_binding_apply(struct arena *arena, const struct gpu_binding *binding, uint32_t task,
                             const u32_vector *gpus, const u32_vector *near, bool *overruns)
{
    u32_vector places = { 0 }, seen = { 0 };
    *overruns = false;
    if (!gpus->count)
        return seen;
    switch (binding->kind) {
    case GPU_BIND_NONE:
        return *gpus;
    case GPU_BIND_CLOSEST:
        return near->count ? *near : *gpus;
    case GPU_BIND_PER_TASK:
        for (uint32_t i = 0; i < binding->count; i++)
            arena_push(arena, &places, task * binding->count + i);
        break;
    case GPU_BIND_SINGLE:
        /* Dealing tasks round the GPUs is a common use of this kind, and no mistake. */
        arena_push(arena, &places, (uint32_t)(task / binding->count % gpus->count));
        break;
    case GPU_BIND_LIST:
        places = binding->list.items[task % binding->list.count];
        break;
    }
    vector_each (place, &places) {
        uint32_t number = gpus->items[*place % gpus->count];
        *overruns |= *place >= gpus->count;
        if (!u32s_contain(&seen, number))
            arena_push(arena, &seen, number);
    }
    return seen;
}
