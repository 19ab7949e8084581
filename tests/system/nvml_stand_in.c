/* A stand-in for libnvidia-ml.so.1. Every call reads the GPUs afresh from the file "state" in the folder
 * $NVML_STAND_IN, which gpus.py writes as lines of a key and a value. The stand-in appends each call's name
 * to "calls", and appends a mask of the GPUs that it has open to "attached" at each change. */
#include "node/confine/nvml_api.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    DRIVER_NOT_LOADED = 9,
    TIMEOUT = 10,
    MAX_GPUS = 64,
    MAX_NUMBERS = 1024,
};

/* The agent makes one call at a time. */
static char state[1 << 16];
static int starts, has_ever_started;
static uint64_t attached, registered;
static unsigned xids_taken[MAX_GPUS];

static FILE *open_file(const char *name, const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("NVML_STAND_IN") ? getenv("NVML_STAND_IN") : "/nonexistent",
             name);
    return fopen(path, mode);
}

/* A handle holds the index of the GPU in its low byte, and that of the instance above it, each plus one. */
static nvml_handle handle_of(uintptr_t index, uintptr_t instance_plus_one)
{
    return (nvml_handle)(index + 1 + (instance_plus_one << 8)); /* NOLINT(performance-no-int-to-ptr) */
}

static unsigned index_of(nvml_handle gpu)
{
    return ((uintptr_t)gpu & 0xff) - 1;
}

static unsigned instance_of(nvml_handle gpu)
{
    return (unsigned)((uintptr_t)gpu >> 8);
}

/* Returns the rest of the file after the key, or NULL. The driver's own keys have no handle. */
static const char *find(nvml_handle gpu, const char *name)
{
    char key[128];
    snprintf(key, sizeof key, "\n%lu.%s ", (unsigned long)(uintptr_t)gpu, name);
    const char *at = strstr(state, key);
    return at ? at + strlen(key) : NULL;
}

static unsigned numbers(nvml_handle gpu, const char *name, long long *values)
{
    unsigned count = 0;
    char *at = (char *)find(gpu, name);
    while (at && *at != '\n' && count < MAX_NUMBERS)
        values[count++] = strtoll(at, &at, 10);
    return count;
}

static unsigned long long number(nvml_handle gpu, const char *name)
{
    const char *at = find(gpu, name);
    return at ? strtoull(at, NULL, 10) : 0;
}

static unsigned copy_text(nvml_handle gpu, const char *name, char *text, unsigned size)
{
    const char *at = find(gpu, name);
    snprintf(text, size, "%.*s", (int)strcspn(at, "\n"), at);
    return NV_SUCCESS;
}

static unsigned give(nvml_handle gpu, const char *name, unsigned *value)
{
    *value = (unsigned)number(gpu, name);
    return find(gpu, name) ? NV_SUCCESS : NOT_SUPPORTED;
}

static void set_attached(uint64_t gpus)
{
    FILE *file = gpus != attached ? open_file("attached", "a") : NULL;
    attached = gpus;
    if (!file)
        return;
    fprintf(file, "%llu\n", (unsigned long long)gpus);
    fclose(file);
}

static unsigned long long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (unsigned long long)now.tv_sec * 1000000 + (unsigned long long)now.tv_nsec / 1000;
}

static void load(const char *call)
{
    FILE *file = open_file("state", "r"), *log = open_file("calls", "a");
    state[file ? fread(state, 1, sizeof state - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    if (log) {
        fprintf(log, "%s\n", call);
        fclose(log);
    }
}

static unsigned refusal(const char *call, nvml_handle gpu)
{
    load(call);
    if (!starts)
        return UNINITIALIZED;
    if (gpu && (!find(gpu, "uuid") || !(attached >> index_of(gpu) & 1)))
        return INVALID_ARGUMENT;
    if (gpu && number(handle_of(index_of(gpu), 0), "lost"))
        return NV_GPU_IS_LOST;
    return find(NULL, call) ? NOT_SUPPORTED : NV_SUCCESS;
}

#define BEGIN(gpu)                             \
    unsigned refused = refusal(__func__, gpu); \
    if (refused)                               \
    return refused

unsigned nvmlInit_v2(void)
{
    load(__func__);
    if (!number(NULL, "loaded"))
        return DRIVER_NOT_LOADED;
    long long xids[MAX_NUMBERS];
    for (unsigned i = 0; !has_ever_started && i < MAX_GPUS; i++)
        xids_taken[i] = numbers(handle_of(i, 0), "xids", xids);
    has_ever_started = 1;
    starts++;
    return NV_SUCCESS;
}

unsigned nvmlShutdown(void)
{
    BEGIN(NULL);
    if (!--starts)
        set_attached(registered = 0);
    return NV_SUCCESS;
}

const char *nvmlErrorString(unsigned result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

unsigned nvmlDeviceGetCount_v2(unsigned *count)
{
    BEGIN(NULL);
    return give(NULL, "count", count);
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_handle *gpu)
{
    BEGIN(NULL);
    if (index >= number(NULL, "count"))
        return INVALID_ARGUMENT;
    if (number(handle_of(index, 0), "lost"))
        return NV_GPU_IS_LOST;
    *gpu = handle_of(index, 0);
    set_attached(attached | UINT64_C(1) << index);
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetUUID(nvml_handle gpu, char *uuid, unsigned size)
{
    BEGIN(gpu);
    return copy_text(gpu, "uuid", uuid, size);
}

unsigned nvmlDeviceGetName(nvml_handle gpu, char *name, unsigned size)
{
    BEGIN(gpu);
    return copy_text(gpu, "name", name, size);
}

unsigned nvmlDeviceGetMinorNumber(nvml_handle gpu, unsigned *minor)
{
    BEGIN(gpu);
    return give(gpu, "minor", minor);
}

unsigned nvmlDeviceGetPciInfo_v3(nvml_handle gpu, nvml_pci *pci)
{
    BEGIN(gpu);
    *pci = (nvml_pci){ 0 };
    return give(gpu, "bus", &pci->bus);
}

unsigned nvmlDeviceGetCpuAffinity(nvml_handle gpu, unsigned count, unsigned long *words)
{
    BEGIN(gpu);
    for (unsigned i = 0; i < count; i++)
        words[i] = i ? 0 : number(gpu, "near_threads");
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetMemoryInfo(nvml_handle gpu, nvml_memory *memory)
{
    BEGIN(gpu);
    long long fields[MAX_NUMBERS];
    *memory = (nvml_memory){ .total = number(gpu, "memory_mib") << 20 };
    for (unsigned i = numbers(gpu, "processes", fields); i; i -= 3)
        memory->used += (unsigned long long)fields[i - 2] << 20;
    memory->free = memory->total - memory->used;
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetTopologyCommonAncestor(nvml_handle a, nvml_handle b, unsigned *level)
{
    BEGIN(a);
    *level =
        number(a, "near_threads") == number(b, "near_threads") ? NV_LEVEL_NUMA_NODE : NV_LEVEL_NUMA_NODE + 10;
    return NV_SUCCESS;
}

/* Each of a GPU's links gives the bus at its far end, or -1 for a switch. */
static unsigned far_end(nvml_handle gpu, unsigned link, long long *bus)
{
    long long buses[MAX_NUMBERS];
    if (link >= numbers(gpu, "nvlinks", buses))
        return NOT_SUPPORTED;
    *bus = buses[link];
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetNvLinkState(nvml_handle gpu, unsigned link, unsigned *is_active)
{
    BEGIN(gpu);
    *is_active = NV_ENABLED;
    return far_end(gpu, link, &(long long){ 0 });
}

unsigned nvmlDeviceGetNvLinkRemotePciInfo_v2(nvml_handle gpu, unsigned link, nvml_pci *pci)
{
    BEGIN(gpu);
    long long bus = 0;
    unsigned result = far_end(gpu, link, &bus);
    *pci = (nvml_pci){ .bus = (unsigned)bus };
    return result;
}

unsigned nvmlDeviceGetNvLinkRemoteDeviceType(nvml_handle gpu, unsigned link, unsigned *type)
{
    BEGIN(gpu);
    long long bus = 0;
    unsigned result = far_end(gpu, link, &bus);
    *type = bus < 0 ? NV_LINK_TO_SWITCH : 0;
    return result;
}

unsigned nvmlDeviceGetMigMode(nvml_handle gpu, unsigned *current, unsigned *pending)
{
    BEGIN(gpu);
    give(gpu, "mig", pending);
    return give(gpu, "mig", current);
}

unsigned nvmlDeviceGetMaxMigDeviceCount(nvml_handle gpu, unsigned *count)
{
    BEGIN(gpu);
    *count = 7;
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetMigDeviceHandleByIndex(nvml_handle gpu, unsigned index, nvml_handle *instance)
{
    BEGIN(gpu);
    *instance = handle_of(index_of(gpu), index + 1);
    return find(*instance, "uuid") ? NV_SUCCESS : NV_NOT_FOUND;
}

unsigned nvmlDeviceGetGpuInstanceId(nvml_handle instance, unsigned *id)
{
    BEGIN(instance);
    *id = instance_of(instance);
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetComputeInstanceId(nvml_handle instance, unsigned *id)
{
    BEGIN(instance);
    *id = 0;
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetTotalEccErrors(nvml_handle gpu, unsigned kind, unsigned counter,
                                     unsigned long long *count)
{
    BEGIN(gpu);
    *count = kind == NV_ECC_UNCORRECTED && counter == NV_ECC_SINCE_RESET ? number(gpu, "memory_errors") : 99;
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetRemappedRows(nvml_handle gpu, unsigned *corrected, unsigned *uncorrected,
                                   unsigned *is_pending, unsigned *has_failed)
{
    BEGIN(gpu);
    *corrected = *uncorrected = 1;
    *is_pending = 0;
    *has_failed = (unsigned)number(gpu, "remap_failed");
    return NV_SUCCESS;
}

unsigned nvmlEventSetCreate(nvml_event_set *set)
{
    BEGIN(NULL);
    *set = (nvml_event_set)&registered;
    return NV_SUCCESS;
}

unsigned nvmlEventSetFree(nvml_event_set set)
{
    BEGIN(NULL);
    *(uint64_t *)set = 0;
    return NV_SUCCESS;
}

unsigned nvmlDeviceRegisterEvents(nvml_handle gpu, unsigned long long kinds, nvml_event_set set)
{
    BEGIN(gpu);
    *(uint64_t *)set |= (uint64_t)(kinds == NV_EVENT_XID) << index_of(gpu);
    return NV_SUCCESS;
}

/* An Xid waits until somebody listens, although the real driver would drop it. */
unsigned nvmlEventSetWait_v2(nvml_event_set set, nvml_event *event, unsigned timeout_ms)
{
    (void)timeout_ms;
    BEGIN(NULL);
    long long xids[MAX_NUMBERS];
    for (unsigned i = 0; i < MAX_GPUS; i++) {
        if (*(uint64_t *)set >> i & 1 && xids_taken[i] < numbers(handle_of(i, 0), "xids", xids)) {
            *event = (nvml_event){ handle_of(i, 0), NV_EVENT_XID, (unsigned long long)xids[xids_taken[i]++] };
            return NV_SUCCESS;
        }
    }
    return TIMEOUT;
}

/* Each process has three numbers: its pid, its MiB and its busy percentage. */
static unsigned list_processes(nvml_handle gpu, long long *fields, unsigned *count)
{
    unsigned room = *count;
    *count = numbers(gpu, "processes", fields) / 3;
    return *count > room ? NV_INSUFFICIENT_SIZE : NV_SUCCESS;
}

unsigned nvmlDeviceGetComputeRunningProcesses_v3(nvml_handle gpu, unsigned *count, nvml_process *processes)
{
    BEGIN(gpu);
    long long fields[MAX_NUMBERS];
    unsigned result = list_processes(gpu, fields, count);
    for (size_t i = 0; !result && i < *count; i++)
        processes[i] = (nvml_process){ (unsigned)fields[3 * i], (unsigned long long)fields[3 * i + 1] << 20 };
    return result;
}

unsigned nvmlDeviceGetMPSComputeRunningProcesses_v3(nvml_handle gpu, unsigned *count, nvml_process *processes)
{
    BEGIN(gpu);
    *processes = (nvml_process){ (unsigned)number(gpu, "mps_client"), number(gpu, "mps_client_mib") << 20 };
    *count = processes->pid != 0;
    return NV_SUCCESS;
}

unsigned nvmlDeviceGetProcessUtilization(nvml_handle gpu, nvml_process_sample *samples, unsigned *count,
                                         unsigned long long since_us)
{
    (void)since_us;
    BEGIN(gpu);
    if (instance_of(gpu))
        return NOT_SUPPORTED;
    long long fields[MAX_NUMBERS];
    unsigned result = list_processes(gpu, fields, count);
    for (size_t i = 0; !result && i < *count; i++)
        samples[i] = (nvml_process_sample){ (unsigned)fields[3 * i], now_us(), (unsigned)fields[3 * i + 2],
                                            .encoder = (unsigned)number(gpu, "encoder") };
    return *count ? result : NV_NOT_FOUND;
}

unsigned nvmlDeviceGetUtilizationRates(nvml_handle gpu, nvml_utilization *rates)
{
    BEGIN(gpu);
    rates->memory = 0;
    return give(gpu, "busy", &rates->gpu);
}

unsigned nvmlDeviceGetPowerUsage(nvml_handle gpu, unsigned *milliwatts)
{
    BEGIN(gpu);
    return give(gpu, "milliwatts", milliwatts);
}

unsigned nvmlDeviceGetEnforcedPowerLimit(nvml_handle gpu, unsigned *milliwatts)
{
    BEGIN(gpu);
    return give(gpu, "limit_milliwatts", milliwatts);
}

unsigned nvmlDeviceGetTotalEnergyConsumption(nvml_handle gpu, unsigned long long *millijoules)
{
    BEGIN(gpu);
    *millijoules = number(gpu, "millijoules") +
                   number(gpu, "milliwatts") * (now_us() - number(gpu, "metered_us")) / 1000000;
    return instance_of(gpu) ? NOT_SUPPORTED : NV_SUCCESS;
}

struct nvml_counters {
    unsigned sm, tensor;
};

unsigned nvmlGpmSampleAlloc(nvml_gpm_sample *sample)
{
    BEGIN(NULL);
    *sample = calloc(1, sizeof **sample);
    return NV_SUCCESS;
}

static unsigned take_sample(nvml_handle gpu, nvml_gpm_sample sample)
{
    give(gpu, "tensor", &sample->tensor);
    return give(gpu, "sm", &sample->sm);
}

unsigned nvmlGpmSampleGet(nvml_handle gpu, nvml_gpm_sample sample)
{
    BEGIN(gpu);
    return take_sample(gpu, sample);
}

unsigned nvmlGpmMigSampleGet(nvml_handle gpu, unsigned gpu_instance, nvml_gpm_sample sample)
{
    BEGIN(gpu);
    return take_sample(handle_of(index_of(gpu), gpu_instance), sample);
}

unsigned nvmlGpmMetricsGet(nvml_gpm_query *query)
{
    BEGIN(NULL);
    for (nvml_gpm_metric *metric = query->metrics; metric < query->metrics + query->count; metric++)
        metric->value = metric->id == NV_GPM_SM_ACTIVITY ? query->later->sm : query->later->tensor;
    return query->version == NV_GPM_VERSION ? NV_SUCCESS : INVALID_ARGUMENT;
}
