/* A stand-in for libnvidia-ml.so.1, after nvml.h. It has three GPUs, whose indices and device files are both
 * out of the order of the bus. The file $STAND_IN_LOADS/BUS holds a GPU's busy percent and MiB in use, and
 * $STAND_IN_MIG lists the buses of those in MIG mode. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUCCESS = 0,
    UNINITIALIZED = 1,
    INVALID_ARGUMENT = 2,
    NOT_SUPPORTED = 3,
    DRIVER_NOT_LOADED = 9,
    ARGUMENT_VERSION_MISMATCH = 25,
};

struct gpu {
    unsigned bus, minor;
    const char *name;
    unsigned long near_threads;
};

struct memory {
    unsigned long long total, free, used;
};

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct utilization {
    unsigned gpu, memory;
};

struct pci {
    char older_text[16];
    unsigned domain, bus, device, model, subsystem;
    char text[32];
};

static struct gpu gpus[] = {
    { 1, 201, "NVIDIA A100-SXM4-40GB", 0x00ff },
    { 2, 200, "Tesla T4", 0x00ff },
    { 0, 202, "NVIDIA A100-SXM4-40GB", 0xff00 },
};

static const unsigned long long total_bytes = 40ULL << 30, reserved_bytes = 500ULL << 20;
static int is_started;

static void read_load(const struct gpu *gpu, unsigned *percent, unsigned long long *bytes)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%u", getenv("STAND_IN_LOADS"), gpu->bus);
    FILE *file = fopen(path, "r");
    char line[64], *rest;
    *percent = (unsigned)strtoul(file && fgets(line, sizeof line, file) ? line : "", &rest, 10);
    *bytes = strtoull(rest, NULL, 10) << 20;
    if (file)
        fclose(file);
}

int nvmlInit_v2(void)
{
    is_started = getenv("STAND_IN_LOADS") != NULL;
    return is_started ? SUCCESS : DRIVER_NOT_LOADED;
}

const char *nvmlErrorString(int result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 3;
    return is_started ? SUCCESS : UNINITIALIZED;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct gpu **gpu)
{
    if (index >= 3)
        return INVALID_ARGUMENT;
    *gpu = &gpus[index];
    return SUCCESS;
}

int nvmlDeviceGetName(const struct gpu *gpu, char *name, unsigned size)
{
    snprintf(name, size, "%s", gpu->name);
    return SUCCESS;
}

int nvmlDeviceGetUUID(const struct gpu *gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%u0000000-0000-0000-0000-000000000000", gpu->bus);
    return SUCCESS;
}

int nvmlDeviceGetMinorNumber(const struct gpu *gpu, unsigned *minor)
{
    *minor = gpu->minor;
    return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(const struct gpu *gpu, struct pci *pci)
{
    *pci = (struct pci){ .bus = gpu->bus };
    return SUCCESS;
}

int nvmlDeviceGetMigMode(const struct gpu *gpu, unsigned *current, unsigned *pending)
{
    if (!strstr(gpu->name, "A100"))
        return NOT_SUPPORTED;
    const char *buses = getenv("STAND_IN_MIG");
    *current = *pending = buses && strchr(buses, '0' + (int)gpu->bus);
    return SUCCESS;
}

int nvmlDeviceGetCpuAffinity(const struct gpu *gpu, unsigned count, unsigned long *words)
{
    for (unsigned i = 0; i < count; i++)
        words[i] = i ? 0 : gpu->near_threads;
    return count ? SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetUtilizationRates(const struct gpu *gpu, struct utilization *rates)
{
    unsigned long long bytes;
    read_load(gpu, &rates->gpu, &bytes);
    rates->memory = 0;
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(const struct gpu *gpu, struct memory *memory)
{
    unsigned percent;
    unsigned long long used;
    read_load(gpu, &percent, &used);
    *memory = (struct memory){ total_bytes, total_bytes - reserved_bytes - used, reserved_bytes + used };
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(const struct gpu *gpu, struct memory_v2 *memory)
{
    if (memory->version != 0x02000028)
        return ARGUMENT_VERSION_MISMATCH;
    struct memory older;
    nvmlDeviceGetMemoryInfo(gpu, &older);
    *memory = (struct memory_v2){ memory->version, total_bytes, reserved_bytes, older.free,
                                  older.used - reserved_bytes };
    return SUCCESS;
}
