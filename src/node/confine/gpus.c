/* This file decides which GPUs a run may open and how the run numbers them, and measures how much the run
 * uses them. */
#include "model/slurm_variables.h"
#include "node/confine/confinement.h"

#include <string.h>

static bool has_number(const u32_vector *numbers, struct maybe number)
{
    return number.set && u32s_contain(numbers, (uint32_t)number.value);
}

u32_vector gpus_denied_minors(struct arena *arena, const struct confine_plan *plan)
{
    u32_vector minors = { 0 };
    vector_each (device, &plan->devices) {
        if ((plan->parents.unified_devices || plan->parents.devices) &&
            !has_number(&plan->gpus, device->number))
            arena_push(arena, &minors, device->minor);
    }
    return minors;
}

/* CUDA counts only the GPUs that it can open. A GPU that is declared but was not found keeps its number. */
static uint32_t number_for_cuda(const struct confinement *confinement, uint32_t number)
{
    uint32_t place = 0;
    vector_each (device, &confinement->plan->devices) {
        if (maybe_or(device->number, -1) == number)
            return place;
        place += !confinement->hides_gpus || has_number(&confinement->plan->gpus, device->number);
    }
    return number;
}

void confine_name_gpus(const struct confinement *confinement, struct variables *variables)
{
    const char *listed = variables_get(variables, "CUDA_VISIBLE_DEVICES");
    if (!listed)
        return;
    /* With no driver to ask, an agent inside another scheduler's job maps its numbers to the GPUs that the
     * outer job was given. */
    string_vector given = text_split(variables->arena, getenv("CUDA_VISIBLE_DEVICES"), ",");
    string_vector names = text_split(variables->arena, listed, ",");
    vector_each (name, &names) {
        uint32_t number;
        if (!number_parse_u32(*name, &number))
            continue;
        if (confinement->plan->devices.count)
            *name = arena_printf(variables->arena, "%u", number_for_cuda(confinement, number));
        else if (number < given.count)
            *name = given.items[number];
    }
    variables_set(variables, "CUDA_VISIBLE_DEVICES", text_join(variables->arena, &names, ","));
    /* By default CUDA numbers the fastest GPU first. */
    if (confinement->plan->devices.count)
        variables_put(variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

/* map_gpu and mask_gpu have the same syntax as map_cpu and mask_cpu, and so share their parser. */
static bool places_by_list(struct arena *arena, const char *kind, uint32_t index, u32_vector *places)
{
    char *text = arena_strdup(arena, kind), *word = strstr(text, "_gpu:");
    struct cpu_binding binding;
    if (word)
        word[1] = 'c';
    if (!word || !cpu_binding_parse(arena, text, &binding, &(struct error){ 0 }) || !binding.list.count)
        return false;
    *places = binding.list.items[index % binding.list.count];
    return true;
}

/* Gives the task's GPUs, as indexes among the step's GPUs on this node. An empty list means all of them. */
static bool places_for_task(struct arena *arena, const char *kind, uint32_t index, u32_vector *places)
{
    uint32_t count;
    const char *per_task = text_after(kind, "per_task:"), *single = text_after(kind, "single:");
    if (!per_task && !single)
        return text_list_has("none,closest,verbose", kind) || places_by_list(arena, kind, index, places);
    if (!number_parse_u32(text_or(per_task, single), &count) || !count || count > THREAD_SET_SIZE)
        return false;
    for (uint32_t i = 0; i < (per_task ? count : 1); i++)
        arena_push(arena, places, per_task ? index * count + i : index / count);
    return true;
}

bool gpus_bind_task(const struct confinement *step, uint32_t index, struct variables *variables,
                    struct error *err)
{
    struct arena *arena = variables->arena;
    const char *kind = step->step.launch->gpu_bind,
               *per_task = variables_get(variables, "SLURM_GPUS_PER_TASK");
    if (!kind && per_task)
        kind =
            arena_printf(arena, "per_task:%s", strchr(per_task, ':') ? strrchr(per_task, ':') + 1 : per_task);
    u32_vector places = { 0 };
    if (!kind || !step->gpus.count)
        return true;
    if (!places_for_task(arena, text_or(text_after(kind, "verbose,"), kind), index, &places))
        return error_set(
            err, ERR_INVALID,
            "unrecognized --gpu-bind argument \"%.40s\"; give none, closest, per_task:N, single:N, "
            "map_gpu:LIST or mask_gpu:LIST",
            kind);
    struct node_alloc alloc = { 0 };
    vector_each (place, &places) {
        uint32_t number = step->gpus.items[*place % step->gpus.count];
        if (!has_number(&alloc.gpus, maybe_of(number)))
            arena_push(arena, &alloc.gpus, number);
    }
    if (alloc.gpus.count)
        variables_set(variables, "CUDA_VISIBLE_DEVICES", node_alloc_gpu_list(arena, &alloc));
    return true;
}
