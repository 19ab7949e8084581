#include "node/confine/drm_gpus.h"

#include "base/ranges.h"
#include "base/size.h"
#include "base/text.h"
#include "node/common/kernel_file.h"
#include "node/confine/thread_set.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    XGMI_LINK = 11
};

/* An AMD GPU that is built into a processor sets aside no more memory than this. */
#define MAX_INTEGRATED_BYTES (2 * GIB)

/* Tests name a folder of their own. */
static const char *sysfs(void)
{
    return text_or(getenv("ROTA_SYSFS"), "/sys");
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Lists the paths that match, in the order of the numbers in them. */
static string_vector find_paths(struct arena *arena, const char *folder, const char *pattern)
{
    glob_t found = { 0 };
    string_vector paths = { 0 };
    glob(arena_printf(arena, "%s/%s", folder, pattern), GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        arena_push(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
    vector_sort(&paths, compare_paths);
    return paths;
}

static struct kernel_text read_file(struct arena *arena, const char *folder, const char *name)
{
    struct kernel_text text;
    kernel_file_read(AT_FDCWD, arena_printf(arena, "%s/%s", folder, name), &text);
    return text;
}

static const char *read_line(struct arena *arena, const char *folder, const char *name)
{
    struct kernel_text text = read_file(arena, folder, name);
    return arena_copy(arena, text.text, strcspn(text.text, "\n"));
}

static uint64_t read_number(struct arena *arena, const char *folder, const char *name)
{
    return strtoull(read_line(arena, folder, name), NULL, 0);
}

static const char *last_name(const char *path)
{
    return strrchr(path, '/') + 1;
}

static u64_vector read_device_files(struct arena *arena, const char *folder)
{
    u64_vector files = { 0 };
    string_vector nodes = find_paths(arena, folder, "drm/*");
    vector_each (node, &nodes) {
        string_vector parts = text_split(arena, read_line(arena, *node, "dev"), ":");
        uint32_t major, minor;
        if (parts.count == 2 && number_parse_u32(parts.items[0], &major) &&
            number_parse_u32(parts.items[1], &minor))
            arena_push(arena, &files, makedev(major, minor));
    }
    return files;
}

/* Describes what the two vendors have in common. Returns false if a cgroup keeps this process from the GPU,
 * in which case the vendor's runtime does not count it either. */
static bool describe(struct arena *arena, const char *render_node, struct found_gpu *found)
{
    AUTO_FREE char *folder =
        realpath(arena_printf(arena, "%s/class/drm/%s/device", sysfs(), render_node), NULL);
    *found = (struct found_gpu){ .gpu.file = arena_printf(arena, "/dev/dri/%s", render_node) };
    if (!folder || (access(found->gpu.file, R_OK) < 0 && errno == EPERM))
        return false;
    found->device.sysfs_folder = arena_strdup(arena, folder);
    found->device.files = read_device_files(arena, folder);
    AUTO_RANGES struct ranges threads = { 0 };
    ranges_parse(&threads, read_line(arena, folder, "local_cpulist"), &(struct error){ 0 });
    vector_each (run, &threads.runs) {
        for (uint32_t thread = run->first; thread <= MIN(run->last, THREAD_SET_SIZE - 1); thread += run->step)
            arena_push(arena, &found->near_threads, thread);
    }
    return true;
}

/* Jobs may still open a GPU that is built into the processor, for example to decode video. */
static void withhold_integrated(struct found_gpu *found)
{
    found->gpu.is_withheld = true;
    found->device.files.count = 0;
}

/* The partitions of one GPU share its serial number, and some GPUs have none. */
static const char *amd_uuid(struct arena *arena, const found_gpu_vector *list, const struct found_gpu *found,
                            uint64_t serial)
{
    const char *uuid = arena_printf(arena, "GPU-%016" PRIx64, serial);
    bool is_unique = serial;
    vector_each (other, list)
        is_unique &= !text_equal(other->gpu.uuid, uuid);
    return is_unique ? uuid : arena_printf(arena, "AMD-%s", last_name(found->device.sysfs_folder));
}

static bool add_amd(struct arena *arena, const char *node, size_t index, found_gpu_vector *list)
{
    struct kernel_text properties = read_file(arena, node, "properties");
    struct found_gpu found;
    if (!kernel_text_value(&properties, "simd_count") ||
        !describe(arena,
                  arena_printf(arena, "renderD%" PRIu64, kernel_text_value(&properties, "drm_render_minor")),
                  &found))
        return false;
    struct gpu_device *device = &found.device;
    const char *product = read_line(arena, device->sysfs_folder, "product_name");
    uint64_t target = kernel_text_value(&properties, "gfx_target_version");
    device->vendor = GPU_AMD;
    device->model = *product ? product
                             : arena_printf(arena, "AMD gfx%" PRIu64 "%" PRIx64 "%" PRIx64, target / 10000,
                                            target / 100 % 100, target % 100);
    device->uuid = amd_uuid(arena, list, &found, kernel_text_value(&properties, "unique_id"));
    device->memory_bytes = read_number(arena, device->sysfs_folder, "mem_info_vram_total");
    device->kfd_id = (uint32_t)read_number(arena, node, "gpu_id");
    found.gpu.is_withheld =
        !found_gpu_is_visible("ROCR_VISIBLE_DEVICES", maybe_of((int64_t)index), device->uuid);
    if (device->memory_bytes && device->memory_bytes <= MAX_INTEGRATED_BYTES)
        withhold_integrated(&found);
    found_gpu_add(arena, list, found);
    return true;
}

/* `nodes` has the folders in which the compute driver describes the last GPUs of the list. */
static void add_amd_links(struct arena *arena, const string_vector *nodes, found_gpu_vector *list)
{
    size_t first = list->count - nodes->count;
    for (size_t from = 0; from < nodes->count; from++) {
        uint32_t *links = arena_alloc(arena, list->count * sizeof *links);
        string_vector folders = find_paths(arena, nodes->items[from], "io_links/*");
        vector_each (folder, &folders) {
            struct kernel_text link = read_file(arena, *folder, "properties");
            for (size_t to = 0; kernel_text_value(&link, "type") == XGMI_LINK && to < nodes->count; to++) {
                if (strtoull(last_name(nodes->items[to]), NULL, 10) == kernel_text_value(&link, "node_to"))
                    links[first + to] = GPU_LINK_DIRECT;
            }
        }
        list->items[first + from].gpu.links = (u32_vector){ links, list->count };
    }
}

static void find_amd(struct arena *arena, found_gpu_vector *list)
{
    string_vector nodes = find_paths(arena, sysfs(), "class/kfd/kfd/topology/nodes/*"), gpus = { 0 };
    vector_each (node, &nodes) {
        if (add_amd(arena, *node, gpus.count, list))
            arena_push(arena, &gpus, *node);
    }
    add_amd_links(arena, &gpus, list);
}

/* Intel's drivers give no name, only the PCI id. */
static const char *intel_model(struct arena *arena, uint64_t id)
{
    static const struct {
        uint32_t id;
        const char *name;
    } models[] = {
        { 0x0bd5, "Data Center GPU Max 1550" },
        { 0x0bda, "Data Center GPU Max 1100" },
        { 0x56c0, "Data Center GPU Flex 170" },
        { 0x56c1, "Data Center GPU Flex 140" },
        { 0x56a0, "Arc A770" },
        { 0x56a1, "Arc A750" },
        { 0xe20b, "Arc B580" },
    };
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        if (models[i].id == id)
            return arena_printf(arena, "Intel %s", models[i].name);
    }
    return arena_printf(arena, "Intel GPU %04" PRIx64, id);
}

static int compare_addresses(const void *a, const void *b)
{
    return strcmp(((const struct found_gpu *)a)->device.uuid, ((const struct found_gpu *)b)->device.uuid);
}

/* Intel's GPUs have no serial number in sysfs, so each is known by its PCI address. */
static void find_intel(struct arena *arena, found_gpu_vector *list)
{
    string_vector nodes = find_paths(arena, sysfs(), "class/drm/renderD*");
    found_gpu_vector gpus = { 0 };
    vector_each (node, &nodes) {
        struct found_gpu found;
        if (!text_equal(read_line(arena, *node, "device/vendor"), "0x8086") ||
            !describe(arena, last_name(*node), &found))
            continue;
        found.device.vendor = GPU_INTEL;
        found.device.model = intel_model(arena, read_number(arena, *node, "device/device"));
        found.device.uuid = arena_printf(arena, "INTEL-%s", last_name(found.device.sysfs_folder));
        arena_push(arena, &gpus, found);
    }
    vector_sort(&gpus, compare_addresses);
    vector_each (found, &gpus) {
        found->gpu.is_withheld =
            !found_gpu_is_visible("ZE_AFFINITY_MASK", maybe_of(found - gpus.items), found->device.uuid);
        if (text_after(found->device.uuid, "INTEL-0000:00:"))
            withhold_integrated(found);
        found_gpu_add(arena, list, *found);
    }
}

void drm_gpus_find(struct arena *arena, found_gpu_vector *list)
{
    find_amd(arena, list);
    find_intel(arena, list);
}

const char *drm_gpus_fault(struct arena *arena, const struct gpu_device *device)
{
    struct kernel_text counts = read_file(arena, device->sysfs_folder, "ras/umc_err_count");
    uint64_t errors = kernel_text_value(&counts, "ue:");
    return errors
               ? arena_printf(arena, "%" PRIu64 " uncorrectable memory error%s", errors, text_plural(errors))
               : NULL;
}

/* A process that has only counted the GPUs has a file for each of them, but no memory there. */
bool drm_gpus_read_processes(const struct gpu_device *device, struct arena *arena,
                             gpu_process_vector *processes)
{
    string_vector folders = find_paths(arena, sysfs(), "class/kfd/kfd/proc/*");
    vector_each (folder, &folders) {
        struct gpu_process process = { .memory_bytes = read_number(
                                           arena, *folder, arena_printf(arena, "vram_%u", device->kfd_id)) };
        if (process.memory_bytes && number_parse_u32(last_name(*folder), &process.pid))
            arena_push(arena, processes, process);
    }
    return device->kfd_id;
}
