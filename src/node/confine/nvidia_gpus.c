#include "node/confine/nvidia_gpus.h"

#include "base/size.h"
#include "base/text.h"
#include "node/confine/nvml_session.h"
#include "node/confine/thread_set.h"
#include "os/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define VISIBLE_VARIABLE "CUDA_VISIBLE_DEVICES"
#define LOST "lost (the driver cannot reach it)"

enum {
    NVIDIA_MAJOR = 195
};

static uint64_t address_of(const nvml_pci *pci)
{
    return (uint64_t)pci->domain << 16 | pci->bus << 8 | pci->device;
}

/* A slot is a whole GPU, with what decides its place in the list. */
struct slot {
    const struct nvml_entry *entry;
    uint64_t address;
};

typedef VECTOR(struct slot) slot_vector;

static int compare_slots(const void *a, const void *b)
{
    const struct slot *left = a, *right = b;
    return left->address == right->address ? COMPARE(left->entry->index, right->entry->index)
                                           : COMPARE(left->address, right->address);
}

/* NVML promises no order, and jobs are told to count in bus order. A lost GPU has no address, so it stays
 * behind the GPU that NVML lists before it. */
static slot_vector sort_by_bus(struct arena *arena, const nvml_entry_vector *entries)
{
    slot_vector slots = { 0 };
    uint64_t address = 0;
    vector_each (entry, entries) {
        nvml_pci pci;
        if (entry->is_instance)
            continue;
        if (entry->handle && !NVML_CALL(nvmlDeviceGetPciInfo_v3, entry->handle, &pci))
            address = address_of(&pci);
        arena_push(arena, &slots, (struct slot){ entry, address });
    }
    vector_sort(&slots, compare_slots);
    return slots;
}

static struct gpu_device describe(struct arena *arena, const struct nvml_entry *entry)
{
    char name[NV_NAME_BYTES] = "";
    nvml_memory memory = { 0 };
    (void)NVML_CALL(nvmlDeviceGetName, entry->handle, name, sizeof name);
    (void)NVML_CALL(nvmlDeviceGetMemoryInfo, entry->handle, &memory);
    return (struct gpu_device){ .model = arena_strdup(arena, name),
                                .memory_bytes = memory.total,
                                .uuid = arena_strdup(arena, entry->uuid) };
}

static struct found_gpu examine_whole(struct arena *arena, const struct nvml_entry *entry, size_t place)
{
    struct found_gpu found = { .device = describe(arena, entry), .is_in_mig_mode = entry->is_in_mig_mode };
    /* Under WSL a GPU has no device file of its own, so no filter can hide it. */
    if (!NVML_CALL(nvmlDeviceGetMinorNumber, entry->handle, &found.device.minor)) {
        arena_push(arena, &found.device.files, makedev(NVIDIA_MAJOR, found.device.minor));
        found.gpu.file = arena_printf(arena, "/dev/nvidia%u", found.device.minor);
    }
    found.gpu.is_withheld = !found_gpu_is_visible(VISIBLE_VARIABLE, maybe_of((int64_t)place), entry->uuid);
    struct thread_set near = { 0 };
    (void)NVML_CALL(nvmlDeviceGetCpuAffinity, entry->handle, COUNT_OF(near.words), near.words);
    thread_set_each (thread, &near)
        arena_push(arena, &found.near_threads, thread);
    return found;
}

/* Finds the line of a file of /proc that has `label` as one of its two words, and returns the other word as a
 * number. */
static struct maybe look_up(struct arena *arena, const char *file, const char *label)
{
    AUTO_BUFFER struct buffer text = { 0 };
    file_read(arena_printf(arena, "%s/%s", text_or(getenv("ROTA_PROCFS"), "/proc"), file), MIB, &text,
              &(struct error){ 0 });
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        string_vector words = text_split(arena, strstr(line, label) ? line : NULL, " ");
        int64_t number;
        if (words.count == 2 && strings_contain(&words, label) &&
            number_parse_i64(words.items[text_equal(words.items[0], label)], &number))
            return maybe_of(number);
    }
    return (struct maybe){ 0 };
}

/* A process may use an instance only if it can open the capability files of both of the instance's levels. */
static void add_capabilities(struct arena *arena, const struct nvml_entry *entry, struct gpu_device *device)
{
    unsigned gpu_instance, compute_instance;
    struct maybe major = look_up(arena, "devices", "nvidia-caps");
    if (!major.set || NVML_CALL(nvmlDeviceGetGpuInstanceId, entry->handle, &gpu_instance) ||
        NVML_CALL(nvmlDeviceGetComputeInstanceId, entry->handle, &compute_instance))
        return;
    const char *names[] = { arena_printf(arena, "gpu%u/gi%u/access", device->minor, gpu_instance),
                            arena_printf(arena, "gpu%u/gi%u/ci%u/access", device->minor, gpu_instance,
                                         compute_instance) };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct maybe minor = look_up(arena, "driver/nvidia-caps/mig-minors", names[i]);
        if (minor.set)
            arena_push(arena, &device->files, makedev((unsigned)major.value, (unsigned)minor.value));
    }
}

static struct found_gpu examine_instance(struct arena *arena, const struct nvml_entry *entry,
                                         const struct found_gpu *whole)
{
    struct found_gpu found = { .device = describe(arena, entry), .near_threads = whole->near_threads };
    found.device.parent = whole->device.uuid;
    found.device.minor = whole->device.minor;
    if (whole->device.files.count) {
        arena_push(arena, &found.device.files, whole->device.files.items[0]);
        add_capabilities(arena, entry, &found.device);
    }
    found.gpu.is_withheld =
        whole->gpu.is_withheld && !found_gpu_is_visible(VISIBLE_VARIABLE, (struct maybe){ 0 }, entry->uuid);
    return found;
}

static uint32_t link_by_bus(nvml_handle from, nvml_handle to)
{
    unsigned level;
    if (NVML_CALL(nvmlDeviceGetTopologyCommonAncestor, from, to, &level))
        return GPU_LINK_UNKNOWN;
    return level == NV_LEVEL_BOARD         ? GPU_LINK_BOARD
           : level <= NV_LEVEL_SWITCH      ? GPU_LINK_SWITCH
           : level <= NV_LEVEL_SWITCHES    ? GPU_LINK_SWITCHES
           : level <= NV_LEVEL_HOST_BRIDGE ? GPU_LINK_HOST_BRIDGE
           : level <= NV_LEVEL_NUMA_NODE   ? GPU_LINK_NUMA_NODE
                                           : GPU_LINK_MACHINE;
}

/* The far ends of one GPU's active NVLinks. */
struct nvlinks {
    const struct slot *slot; /* NULL unless the GPU is whole and answers. */
    u64_vector addresses;
    uint32_t to_switches;
};

static struct nvlinks read_nvlinks(struct arena *arena, const struct slot *slot)
{
    struct nvlinks links = { slot };
    nvml_handle handle = slot->entry->handle;
    for (unsigned i = 0; i < NV_MAX_LINKS; i++) {
        unsigned state, type;
        nvml_pci pci;
        if (NVML_CALL(nvmlDeviceGetNvLinkState, handle, i, &state) || state != NV_ENABLED)
            continue;
        if (!NVML_CALL(nvmlDeviceGetNvLinkRemoteDeviceType, handle, i, &type) && type == NV_LINK_TO_SWITCH)
            links.to_switches++;
        else if (!NVML_CALL(nvmlDeviceGetNvLinkRemotePciInfo_v2, handle, i, &pci))
            arena_push(arena, &links.addresses, address_of(&pci));
    }
    return links;
}

static uint32_t link_between(const struct nvlinks *from, const struct nvlinks *to)
{
    if (from == to || !to->slot)
        return GPU_LINK_UNKNOWN;
    uint32_t count = MIN(from->to_switches, to->to_switches);
    vector_each (address, &from->addresses)
        count += *address == to->slot->address;
    return count ? GPU_LINK_DIRECT + count - 1
                 : link_by_bus(from->slot->entry->handle, to->slot->entry->handle);
}

static void add_links(struct arena *arena, const slot_vector *slots, found_gpu_vector *list)
{
    struct nvlinks *links = arena_alloc(arena, list->count * sizeof *links);
    for (size_t i = 0; i < list->count; i++) {
        vector_each (slot, slots) {
            if (!slot->entry->is_in_mig_mode && text_equal(slot->entry->uuid, list->items[i].gpu.uuid))
                links[i] = read_nvlinks(arena, slot);
        }
    }
    for (size_t from = 0; from < list->count; from++) {
        for (size_t to = 0; links[from].slot && to < list->count; to++)
            arena_push(arena, &list->items[from].gpu.links, link_between(&links[from], &links[to]));
    }
}

static bool is_listed(const nvml_entry_vector *entries, const char *uuid)
{
    vector_each (entry, entries) {
        if (text_equal(entry->uuid, uuid))
            return true;
    }
    return false;
}

/* An instance that has gone while its whole GPU answers was destroyed, and is not lost. */
static bool is_lost(const struct found_gpu *found, const nvml_entry_vector *entries)
{
    return found->gpu.vendor == GPU_NVIDIA &&
           !is_listed(entries, text_or(found->gpu.parent, found->gpu.uuid));
}

static void examine_all(struct arena *arena, const nvml_entry_vector *entries, found_gpu_vector *list)
{
    slot_vector slots = sort_by_bus(arena, entries);
    vector_each (slot, &slots) {
        if (!slot->entry->handle)
            continue;
        struct found_gpu whole = examine_whole(arena, slot->entry, (size_t)(slot - slots.items));
        found_gpu_add(arena, list, whole);
        list->items[list->count - 1].gpu.is_withheld |= whole.is_in_mig_mode;
        vector_each (entry, entries) {
            if (entry->is_instance && entry->index == slot->entry->index)
                found_gpu_add(arena, list, examine_instance(arena, entry, &whole));
        }
    }
    add_links(arena, &slots, list);
}

/* Returns whether the driver lists exactly the GPUs that it listed before, in the same modes. */
static bool is_unchanged(const nvml_entry_vector *entries)
{
    static struct buffer earlier;
    AUTO_BUFFER struct buffer now = { 0 };
    buffer_printf(&now, "%zu", entries ? entries->count + 1 : 0);
    for (size_t i = 0; entries && i < entries->count; i++)
        buffer_printf(&now, " %s/%d", entries->items[i].uuid, entries->items[i].is_in_mig_mode);
    bool is_same = text_equal(buffer_text(&now), buffer_text(&earlier));
    buffer_resize(&earlier, 0);
    buffer_add(&earlier, buffer_text(&now));
    return is_same;
}

static void keep(struct arena *arena, found_gpu_vector *list, const struct found_gpu *earlier)
{
    arena_push(arena, list, *(struct found_gpu *)record_copy(arena, &found_gpu_type, earlier));
}

/* A GPU keeps its Xid, and whether it is visible, since the loss of another may have changed its index. */
static void carry_over(struct arena *arena, const found_gpu_vector *earlier, const nvml_entry_vector *entries,
                       found_gpu_vector *list)
{
    vector_each (old, earlier) {
        vector_each (found, list) {
            if (!text_equal(found->gpu.uuid, old->gpu.uuid))
                continue;
            found->gpu.xid = old->gpu.xid;
            found->gpu.xid_ms = old->gpu.xid_ms;
            if (!found->is_in_mig_mode && !old->is_in_mig_mode)
                found->gpu.is_withheld = old->gpu.is_withheld;
        }
        if (is_lost(old, entries))
            keep(arena, list, old);
    }
}

static const char *why_none_usable(const nvml_entry_vector *entries)
{
    bool has_mig_mode = false;
    vector_each (entry, entries) {
        if (entry->handle && !entry->is_in_mig_mode)
            return NULL;
        has_mig_mode |= entry->is_in_mig_mode;
    }
    return has_mig_mode ? "in MIG mode, with no instance" : "the driver finds no GPU";
}

/* CUDA may or may not count a GPU that is lost or in MIG mode, so no index is certain beside such a GPU. */
static void note_irregular_order(const nvml_entry_vector *entries, found_gpu_vector *list)
{
    bool is_irregular = false;
    vector_each (entry, entries)
        is_irregular |= !entry->handle || entry->is_in_mig_mode;
    vector_each (found, list)
        is_irregular |= is_lost(found, entries);
    vector_each (found, list)
        found->device.needs_uuid = is_irregular;
}

void nvidia_gpus_find(struct arena *arena, const found_gpu_vector *earlier, struct found_gpus *found)
{
    NVML_LOCK();
    const char *failure;
    const nvml_entry_vector *entries = nvml_session_list(&failure);
    if (is_unchanged(entries) || !entries) {
        vector_each (old, earlier) {
            if (old->gpu.vendor == GPU_NVIDIA)
                keep(arena, &found->list, old);
        }
    } else {
        examine_all(arena, entries, &found->list);
        carry_over(arena, earlier, entries, &found->list);
    }
    failure = entries ? why_none_usable(entries) : arena_printf(arena, "NVML does not start: %s", failure);
    /* An agent that was told to use no GPU lacks none. */
    found->nvidia_failure = text_equal(getenv(VISIBLE_VARIABLE), "") ? NULL : failure;
    vector_each (each, &found->list)
        each->gpu.missing = entries ? NULL : failure;
    if (entries)
        note_irregular_order(entries, &found->list);
}

const char *nvidia_gpus_fault(struct arena *arena, const struct gpu_device *device)
{
    NVML_LOCK();
    const struct nvml_entry *entry = nvml_session_attach(device->uuid);
    if (!entry)
        return LOST;
    unsigned long long errors = 0;
    unsigned rows, is_pending, has_failed = 0;
    unsigned result =
        NVML_CALL(nvmlDeviceGetTotalEccErrors, entry->whole, NV_ECC_UNCORRECTED, NV_ECC_SINCE_RESET, &errors);
    /* A handle outlives its GPU, and every GPU that is still there gives its memory. */
    unsigned presence =
        result ? NVML_CALL(nvmlDeviceGetMemoryInfo, entry->handle, &(nvml_memory){ 0 }) : NV_SUCCESS;
    if (result == NV_GPU_IS_LOST || presence == NV_GPU_IS_LOST)
        return LOST;
    if (result == NV_RESET_REQUIRED || presence == NV_RESET_REQUIRED)
        return "the driver asks for a reset";
    if (!NVML_CALL(nvmlDeviceGetRemappedRows, entry->whole, &rows, &rows, &is_pending, &has_failed) &&
        has_failed)
        return "a memory row could not be remapped";
    return !result && errors
               ? arena_printf(arena, "%llu uncorrectable memory error%s", errors, text_plural(errors))
               : NULL;
}
