#include "node/confine/gpu_sensors.h"

#include "base/size.h"
#include "base/text.h"
#include "node/confine/drm_gpus.h"
#include "node/confine/nvml.h"
#include "os/files.h"

#include <glob.h>

/* AMD's driver gives each figure as a number in a file of sysfs. */
static bool read_number(const char *path, uint64_t *number)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!file_read(path, KIB, &text, &(struct error){ 0 }))
        return false;
    const char *cursor = buffer_text(&text);
    return number_scan(&cursor, UINT64_MAX, number);
}

static bool read_device_number(const struct gpu_device *gpu, const char *pattern, uint64_t *number)
{
    AUTO_FREE char *path = xasprintf("%s/%s", gpu->sysfs_folder, pattern);
    CLEANUP(globfree) glob_t found = { 0 };
    return glob(path, 0, NULL, &found) == 0 && read_number(found.gl_pathv[0], number);
}

static bool amd_read_busy(const struct gpu_device *gpu, uint32_t *percent)
{
    uint64_t number = 0;
    bool was_read = read_device_number(gpu, "gpu_busy_percent", &number);
    *percent = (uint32_t)MIN(number, 100);
    return was_read;
}

static bool read_microwatts(const struct gpu_device *gpu, const char *pattern, uint32_t *milliwatts)
{
    uint64_t microwatts = 0;
    bool was_read = read_device_number(gpu, pattern, &microwatts);
    *milliwatts = (uint32_t)(microwatts / 1000);
    return was_read;
}

/* Each model has one of the two files. */
static bool amd_read_power(const struct gpu_device *gpu, uint32_t *milliwatts)
{
    return read_microwatts(gpu, "hwmon/*/power1_average", milliwatts) ||
           read_microwatts(gpu, "hwmon/*/power1_input", milliwatts);
}

static bool amd_read_power_limit(const struct gpu_device *gpu, uint32_t *milliwatts)
{
    return read_microwatts(gpu, "hwmon/*/power1_cap", milliwatts);
}

const struct gpu_sensors *gpu_sensors_of(const struct gpu_device *gpu)
{
    static const struct gpu_sensors nvidia = { nvml_read_processes, nvml_read_process_busy,
                                               nvml_read_busy,      nvml_read_energy,
                                               nvml_read_power,     nvml_read_power_limit,
                                               nvml_read_activity };
    static const struct gpu_sensors amd = { .read_processes = drm_gpus_read_processes,
                                            .read_busy = amd_read_busy,
                                            .read_power = amd_read_power,
                                            .read_power_limit = amd_read_power_limit };
    return gpu->vendor == GPU_NVIDIA ? &nvidia : gpu->vendor == GPU_AMD ? &amd : NULL;
}
