#include "node/confine/nvml.h"

#include "base/text.h"

#include <dlfcn.h>

/* These types and functions follow NVML's reference manual. Each function returns 0 for success. */
typedef struct nvml_device *nvml_handle;

struct nvml_memory {
    unsigned long long total, free, used;
};

/* Newer drivers report their own reserved memory apart from what programs use. */
struct nvml_memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_pci {
    char older_text[16];
    unsigned domain, bus, device, model, subsystem;
    char text[32];
};

enum {
    NAME_BYTES = 96,
    MIG_ENABLED = 1,
    MEMORY_V2_VERSION = sizeof(struct nvml_memory_v2) | 2 << 24,
};

static struct {
    void *library;
    int (*nvmlInit_v2)(void);
    const char *(*nvmlErrorString)(int result);
    int (*nvmlDeviceGetCount_v2)(unsigned *count);
    int (*nvmlDeviceGetHandleByIndex_v2)(unsigned index, nvml_handle *device);
    int (*nvmlDeviceGetName)(nvml_handle device, char *name, unsigned size);
    int (*nvmlDeviceGetUUID)(nvml_handle device, char *uuid, unsigned size);
    int (*nvmlDeviceGetMinorNumber)(nvml_handle device, unsigned *minor);
    int (*nvmlDeviceGetMemoryInfo)(nvml_handle device, struct nvml_memory *memory);
    int (*nvmlDeviceGetMemoryInfo_v2)(nvml_handle device, struct nvml_memory_v2 *memory);
    int (*nvmlDeviceGetUtilizationRates)(nvml_handle device, struct nvml_utilization *rates);
    int (*nvmlDeviceGetCpuAffinity)(nvml_handle device, unsigned word_count, unsigned long *words);
    int (*nvmlDeviceGetPciInfo_v3)(nvml_handle device, struct nvml_pci *pci);
    int (*nvmlDeviceGetMigMode)(nvml_handle device, unsigned *current, unsigned *pending);

    struct arena arena;
    struct nvml_gpus gpus;
    nvml_handle handles[NVML_MAX_GPUS];
    struct thread_set near[NVML_MAX_GPUS];
} nvml;

#define FIND(name) (nvml.name = (__typeof__(nvml.name))dlsym(nvml.library, #name))

static bool find_calls(void)
{
    FIND(nvmlDeviceGetMemoryInfo_v2);
    FIND(nvmlDeviceGetMigMode);
    return FIND(nvmlInit_v2) && FIND(nvmlErrorString) && FIND(nvmlDeviceGetCount_v2) &&
           FIND(nvmlDeviceGetHandleByIndex_v2) && FIND(nvmlDeviceGetName) && FIND(nvmlDeviceGetUUID) &&
           FIND(nvmlDeviceGetMinorNumber) && FIND(nvmlDeviceGetMemoryInfo) &&
           FIND(nvmlDeviceGetUtilizationRates) && FIND(nvmlDeviceGetCpuAffinity) &&
           FIND(nvmlDeviceGetPciInfo_v3);
}

static struct nvml_memory read_memory(nvml_handle handle)
{
    struct nvml_memory_v2 newer = { .version = MEMORY_V2_VERSION };
    if (nvml.nvmlDeviceGetMemoryInfo_v2 && nvml.nvmlDeviceGetMemoryInfo_v2(handle, &newer) == 0)
        return (struct nvml_memory){ newer.total, newer.free, newer.used };
    struct nvml_memory memory;
    return nvml.nvmlDeviceGetMemoryInfo(handle, &memory) == 0 ? memory : (struct nvml_memory){ 0 };
}

/* NVML ignores CUDA_VISIBLE_DEVICES, but a user or an outer scheduler uses that variable to say which GPUs
 * the agent may offer. The variable lists numbers, or prefixes of UUIDs. */
static bool is_offered(nvml_handle handle, size_t index)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char uuid[NAME_BYTES] = "";
    nvml.nvmlDeviceGetUUID(handle, uuid, sizeof uuid);
    string_vector names = text_split(&nvml.arena, visible, ", ");
    vector_each (name, &names) {
        if (text_equal(*name, short_text_printf("%zu", index).text) || text_after(uuid, *name))
            return true;
    }
    return !visible;
}

/* Programs can use only the instances of a GPU in MIG mode, and name the instances by UUID. */
static bool is_in_mig_mode(nvml_handle handle)
{
    unsigned current, pending;
    return nvml.nvmlDeviceGetMigMode && nvml.nvmlDeviceGetMigMode(handle, &current, &pending) == 0 &&
           current == MIG_ENABLED;
}

static uint64_t bus_address(nvml_handle handle)
{
    struct nvml_pci pci;
    return nvml.nvmlDeviceGetPciInfo_v3(handle, &pci) == 0
               ? (uint64_t)pci.domain << 16 | pci.bus << 8 | pci.device
               : UINT64_MAX;
}

/* Finds the GPUs and sorts them by bus address, because NVML promises no order and jobs are told to count in
 * bus order. Returns how many were found. */
static unsigned find_handles(unsigned count)
{
    unsigned found = 0;
    for (unsigned i = 0; i < count && found < NVML_MAX_GPUS; i++) {
        nvml_handle handle;
        if (nvml.nvmlDeviceGetHandleByIndex_v2(i, &handle) != 0)
            continue; /* The GPU is lost, or this process may not open it. CUDA leaves such a GPU out too. */
        unsigned place = found++;
        for (; place && bus_address(nvml.handles[place - 1]) > bus_address(handle); place--)
            nvml.handles[place] = nvml.handles[place - 1];
        nvml.handles[place] = handle;
    }
    return found;
}

static void add_devices(unsigned count)
{
    gpu_device_vector *devices = &nvml.gpus.devices;
    uint32_t offered = 0;
    for (unsigned i = 0; i < count; i++) {
        nvml_handle handle = nvml.handles[i];
        char name[NAME_BYTES] = "";
        struct gpu_device device = { .memory_bytes = read_memory(handle).total };
        nvml.nvmlDeviceGetName(handle, name, sizeof name);
        device.model = arena_strdup(&nvml.arena, name);
        if (nvml.nvmlDeviceGetMinorNumber(handle, &device.minor) != 0)
            device.minor = i;
        if (is_in_mig_mode(handle))
            nvml.gpus.in_mig_mode++;
        else if (is_offered(handle, i))
            device.number = maybe_of(offered++);
        nvml.nvmlDeviceGetCpuAffinity(handle, COUNT_OF(nvml.near[i].words), nvml.near[i].words);
        arena_push(&nvml.arena, devices, device);
    }
    /* If every usable GPU is in MIG mode, the GPUs that the node declares are instances. No device is listed,
     * because a device filter would keep jobs from those instances. */
    if (nvml.gpus.in_mig_mode && !offered)
        devices->count = 0;
}

const struct nvml_gpus *nvml_gpus(void)
{
    static bool was_sought;
    if (was_sought)
        return &nvml.gpus;
    was_sought = true;
    nvml.library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!nvml.library)
        return &nvml.gpus;
    unsigned count = 0;
    int result = 0;
    if (!find_calls())
        nvml.gpus.failure = "the library is too old";
    else if ((result = nvml.nvmlInit_v2()) != 0 || (result = nvml.nvmlDeviceGetCount_v2(&count)) != 0)
        nvml.gpus.failure = nvml.nvmlErrorString(result);
    else
        add_devices(find_handles(count));
    return &nvml.gpus;
}

void nvml_add_near_threads(size_t index, struct thread_set *threads)
{
    thread_set_each (thread, &nvml.near[index])
        thread_set_add(threads, thread);
}

bool nvml_read(size_t index, struct gpu_reading *reading)
{
    struct nvml_utilization rates;
    if (nvml.nvmlDeviceGetUtilizationRates(nvml.handles[index], &rates) != 0)
        return false;
    *reading = (struct gpu_reading){ (uint32_t)nvml.gpus.devices.items[index].number.value,
                                     MIN(rates.gpu, 100), read_memory(nvml.handles[index]).used };
    return true;
}
