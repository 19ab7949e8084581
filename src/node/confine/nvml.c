#include "node/confine/nvml.h"

#include "base/map.h"
#include "base/text.h"
#include "node/common/processes.h"
#include "node/confine/nvml_session.h"

#include <limits.h>
#include <math.h>

enum {
    USUAL_ENTRIES = 128,
    MAX_ENTRIES = 65536,
};

/* Makes one call about a GPU, under the session's lock. */
#define READ(gpu, name, ...)                                                    \
    ({                                                                          \
        NVML_LOCK();                                                            \
        const struct nvml_entry *entry_ = nvml_session_attach((gpu)->uuid);     \
        entry_ ? NVML_CALL(name, entry_->handle, __VA_ARGS__) : NV_GPU_IS_LOST; \
    })

bool nvml_read_busy(const struct gpu_device *gpu, uint32_t *percent)
{
    nvml_utilization rates;
    if (READ(gpu, nvmlDeviceGetUtilizationRates, &rates))
        return false;
    *percent = MIN(rates.gpu, 100);
    return true;
}

bool nvml_read_power(const struct gpu_device *gpu, uint32_t *milliwatts)
{
    return !READ(gpu, nvmlDeviceGetPowerUsage, milliwatts);
}

bool nvml_read_power_limit(const struct gpu_device *gpu, uint32_t *milliwatts)
{
    return !READ(gpu, nvmlDeviceGetEnforcedPowerLimit, milliwatts);
}

bool nvml_read_energy(const struct gpu_device *gpu, uint64_t *millijoules)
{
    unsigned long long total;
    if (READ(gpu, nvmlDeviceGetTotalEnergyConsumption, &total))
        return false;
    *millijoules = total;
    return true;
}

/* The list may grow between two calls, so the second call has room for more than the first asked for. */
static bool needs_more_room(unsigned result, unsigned *count, unsigned *room)
{
    if (result != NV_INSUFFICIENT_SIZE || *room >= MAX_ENTRIES)
        return false;
    *count = *room = 2 * MAX(MIN(*count, MAX_ENTRIES), *room);
    return true;
}

bool nvml_is_mps_server(uint32_t pid)
{
    /* The kernel cuts a name at 15 bytes. */
    struct process process;
    return processes_read((pid_t)pid, &process) && text_equal(process.name, "nvidia-cuda-mps");
}

static unsigned list_computing(const struct gpu_device *gpu, unsigned *count, nvml_process *listed)
{
    unsigned result = READ(gpu, nvmlDeviceGetComputeRunningProcesses_v3, count, listed);
    return result == NV_FUNCTION_NOT_FOUND ? READ(gpu, nvmlDeviceGetComputeRunningProcesses_v2, count, listed)
                                           : result;
}

static unsigned list_mps_clients(const struct gpu_device *gpu, unsigned *count, nvml_process *listed)
{
    return READ(gpu, nvmlDeviceGetMPSComputeRunningProcesses_v3, count, listed);
}

/* A process that the driver names twice must not have its memory counted twice. */
static void add_process(struct arena *arena, gpu_process_vector *processes, const nvml_process *listed)
{
    uint64_t bytes = listed->memory_bytes == ULLONG_MAX ? 0 : listed->memory_bytes;
    vector_each (known, processes) {
        if (known->pid == listed->pid) {
            known->memory_bytes = MAX(known->memory_bytes, bytes);
            return;
        }
    }
    arena_push(arena, processes, (struct gpu_process){ listed->pid, bytes });
}

static bool add_list(unsigned (*list)(const struct gpu_device *, unsigned *, nvml_process *),
                     const struct gpu_device *gpu, struct arena *arena, gpu_process_vector *processes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    unsigned room = USUAL_ENTRIES, count = room, result;
    nvml_process *listed;
    do {
        listed = arena_alloc(&scratch, room * sizeof *listed);
        result = list(gpu, &count, listed);
    } while (needs_more_room(result, &count, &room));
    for (unsigned i = 0; !result && i < count; i++)
        add_process(arena, processes, &listed[i]);
    return !result;
}

/* The clients of an MPS server have a list of their own, which is worth its cost only where a server runs. */
bool nvml_read_processes(const struct gpu_device *gpu, struct arena *arena, gpu_process_vector *processes)
{
    bool was_read = add_list(list_computing, gpu, arena, processes), has_server = false;
    vector_each (process, processes)
        has_server |= nvml_is_mps_server(process->pid);
    if (has_server)
        add_list(list_mps_clients, gpu, arena, processes);
    return was_read;
}

/* Coding video runs no kernel, but it must not pass for idleness. */
static uint32_t busy_percent_of(const nvml_process_sample *sample)
{
    return sample->sm ? MIN(sample->sm, 100) : sample->encoder || sample->decoder;
}

bool nvml_read_process_busy(const struct gpu_device *gpu, uint64_t *since_us, struct arena *arena,
                            gpu_process_vector *processes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    unsigned room = USUAL_ENTRIES, count = room, result;
    nvml_process_sample *samples;
    do {
        samples = arena_alloc(&scratch, room * sizeof *samples);
        result = READ(gpu, nvmlDeviceGetProcessUtilization, samples, &count, *since_us);
    } while (needs_more_room(result, &count, &room));
    for (unsigned i = 0; !result && i < count; i++) {
        *since_us = MAX(*since_us, samples[i].time_us);
        if (samples[i].pid)
            arena_push(arena, processes,
                       (struct gpu_process){ samples[i].pid, .busy_percent = busy_percent_of(&samples[i]) });
    }
    return !result || result == NV_NOT_FOUND;
}

/* The driver works out activity from two samples of a GPU's counters. */
struct sample_pair {
    nvml_gpm_sample earlier, later;
    bool has_later;
};

static struct sample_pair *samples_of(const char *uuid)
{
    static struct map by_uuid;
    struct sample_pair *pair = map_get_text(&by_uuid, uuid);
    if (pair)
        return pair;
    map_put_text(&by_uuid, uuid, pair = xcalloc(1, sizeof *pair));
    if (NVML_CALL(nvmlGpmSampleAlloc, &pair->earlier) || NVML_CALL(nvmlGpmSampleAlloc, &pair->later))
        pair->later = NULL;
    return pair;
}

static bool take_sample(const struct nvml_entry *entry, nvml_gpm_sample sample)
{
    unsigned instance;
    if (!entry->is_instance)
        return !NVML_CALL(nvmlGpmSampleGet, entry->handle, sample);
    return !NVML_CALL(nvmlDeviceGetGpuInstanceId, entry->handle, &instance) &&
           !NVML_CALL(nvmlGpmMigSampleGet, entry->whole, instance, sample);
}

bool nvml_read_activity(const struct gpu_device *gpu, double *sm_percent, double *tensor_percent)
{
    NVML_LOCK();
    const struct nvml_entry *entry = nvml_session_attach(gpu->uuid);
    struct sample_pair *pair = entry ? samples_of(gpu->uuid) : NULL;
    if (!pair || !pair->later)
        return false;
    bool has_earlier = pair->has_later;
    *pair = (struct sample_pair){ pair->later, pair->earlier, take_sample(entry, pair->earlier) };
    nvml_gpm_query query = {
        NV_GPM_VERSION, 2, pair->earlier, pair->later, { { NV_GPM_SM_ACTIVITY }, { NV_GPM_TENSOR_ACTIVITY } }
    };
    if (!has_earlier || !pair->has_later || NVML_CALL(nvmlGpmMetricsGet, &query) || query.metrics[0].result ||
        query.metrics[1].result)
        return false;
    *sm_percent = query.metrics[0].value;
    *tensor_percent = query.metrics[1].value;
    return isfinite(*sm_percent) && isfinite(*tensor_percent);
}
