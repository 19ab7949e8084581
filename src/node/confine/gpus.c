/* This file decides which GPUs a run may open, and how the run's environment names them. */
#include "base/text.h"
#include "node/confine/confinement.h"

#include <stdlib.h>

static bool has_number(const u32_vector *numbers, struct maybe number)
{
    return number.set && u32s_contain(numbers, (uint32_t)number.value);
}

static bool is_needed(const struct confine_plan *plan, uint64_t file)
{
    vector_each (device, &plan->devices) {
        for (size_t i = 0; has_number(&plan->gpus, device->number) && i < device->files.count; i++) {
            if (device->files.items[i] == file)
                return true;
        }
    }
    return false;
}

u64_vector gpus_denied_files(struct arena *arena, const struct confine_plan *plan)
{
    u64_vector files = { 0 };
    vector_each (device, &plan->devices) {
        vector_each (file, &device->files) {
            bool is_repeat = device->parent && file == device->files.items;
            if ((plan->parents.unified_devices || plan->parents.devices) && !is_repeat &&
                !is_needed(plan, *file))
                arena_push(arena, &files, *file);
        }
    }
    return files;
}

/* Each vendor's runtime counts only its own GPUs, and of those only the ones that it can open. */
static const char *name_for_runtime(struct arena *arena, const struct confinement *confinement,
                                    const struct gpu_device *gpu)
{
    const struct confine_plan *plan = confinement->plan;
    bool has_instance = false;
    uint32_t place = 0;
    vector_each (device, &plan->devices) {
        bool is_own = has_number(&plan->gpus, device->number);
        has_instance |= is_own && device->parent;
        place += device < gpu && device->vendor == gpu->vendor &&
                 (is_own || !confinement->hides_gpus || !device->files.count);
    }
    bool is_filtered = confinement->hides_gpus && gpu->files.count;
    return gpu->needs_uuid && (has_instance || !is_filtered) ? gpu->uuid : arena_printf(arena, "%u", place);
}

/* With no driver to ask, an agent inside another scheduler's job maps its numbers to the GPUs that the outer
 * job was given. */
static void name_stand_ins(struct variables *variables, string_vector *names)
{
    string_vector given = text_split(variables->arena, getenv("CUDA_VISIBLE_DEVICES"), ",");
    vector_each (name, names) {
        uint32_t number;
        if (number_parse_u32(*name, &number) && number < given.count)
            *name = given.items[number];
    }
    variables_set(variables, "CUDA_VISIBLE_DEVICES", text_join(variables->arena, names, ","));
}

/* A run's GPUs of one vendor, and how many of that vendor's the node has. */
struct vendor_names {
    string_vector own;
    uint32_t on_node;
    bool is_managed; /* Some of those are not built into the processor. */
};

/* AMD's HIP obeys CUDA's variable too, and applies it to the GPUs that ROCr has left. So that variable must
 * be unset, or be overridden by HIP's own. */
static void name_for_amd(struct variables *variables, const struct vendor_names *amd, bool has_nvidia)
{
    variables_set(variables, "ROCR_VISIBLE_DEVICES", text_join(variables->arena, &amd->own, ","));
    string_vector places = { 0 };
    for (size_t i = 0; i < amd->own.count; i++)
        arena_push(variables->arena, &places, arena_printf(variables->arena, "%zu", i));
    variables_unset(variables, "HIP_VISIBLE_DEVICES");
    if (places.count && has_nvidia)
        variables_set(variables, "HIP_VISIBLE_DEVICES", text_join(variables->arena, &places, ","));
    else if (places.count)
        variables_unset(variables, "CUDA_VISIBLE_DEVICES");
}

/* An empty mask would mean every GPU, so a run that has none is given a number that no GPU has. */
static void name_for_intel(struct variables *variables, const struct vendor_names *intel)
{
    if (intel->own.count)
        variables_set(variables, "ZE_AFFINITY_MASK", text_join(variables->arena, &intel->own, ","));
    else
        variables_set_number(variables, "ZE_AFFINITY_MASK", intel->on_node);
    variables_put(variables, "ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
    variables_put(variables, "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE");
}

void confine_name_gpus(const struct confinement *confinement, struct variables *variables)
{
    const char *listed = variables_get(variables, "CUDA_VISIBLE_DEVICES");
    if (!listed)
        return;
    struct arena *arena = variables->arena;
    string_vector numbers = text_split(arena, listed, ",");
    struct vendor_names names[GPU_INTEL + 1] = { 0 };
    bool has_device = false;
    vector_each (device, &confinement->plan->devices) {
        names[device->vendor].on_node++;
        names[device->vendor].is_managed |= device->files.count || device->vendor == GPU_NVIDIA;
        has_device |= device->number.set;
    }
    if (numbers.count && !has_device) {
        name_stand_ins(variables, &numbers);
        return;
    }
    vector_each (text, &numbers) {
        int64_t number;
        vector_each (device, &confinement->plan->devices) {
            if (number_parse_i64(*text, &number) && device->number.set && device->number.value == number)
                arena_push(arena, &names[device->vendor].own, name_for_runtime(arena, confinement, device));
        }
    }
    variables_set(variables, "CUDA_VISIBLE_DEVICES", text_join(arena, &names[GPU_NVIDIA].own, ","));
    /* By default CUDA numbers the fastest GPU first. */
    if (names[GPU_NVIDIA].is_managed)
        variables_put(variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    if (names[GPU_AMD].is_managed)
        name_for_amd(variables, &names[GPU_AMD], names[GPU_NVIDIA].is_managed);
    if (names[GPU_INTEL].is_managed)
        name_for_intel(variables, &names[GPU_INTEL]);
}
