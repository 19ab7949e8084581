/* nvml_api.h: declares the part of NVIDIA's management library that rota uses, so that building rota needs no
 * CUDA toolkit. tests/system/nvml_declarations.c checks this file against NVIDIA's own header. */
#pragma once

typedef struct nvml_device *nvml_handle;
typedef struct nvml_events *nvml_event_set;
typedef struct nvml_counters *nvml_gpm_sample;

typedef struct {
    unsigned long long total, free, used;
} nvml_memory;

typedef struct {
    unsigned gpu, memory;
} nvml_utilization;

typedef struct {
    char older_text[16];
    unsigned domain, bus, device, model, subsystem;
    char text[32];
} nvml_pci;

typedef struct {
    unsigned pid;
    unsigned long long memory_bytes; /* All bits are set if the driver does not know. */
    unsigned gpu_instance, compute_instance;
} nvml_process;

typedef struct {
    unsigned pid;
    unsigned long long time_us;
    unsigned sm, memory, encoder, decoder;
} nvml_process_sample;

typedef struct {
    nvml_handle device;
    unsigned long long kind, data;
    unsigned gpu_instance, compute_instance;
} nvml_event;

typedef struct {
    unsigned id, result;
    double value;
    char *names[3];
} nvml_gpm_metric;

typedef struct {
    unsigned version, count;
    nvml_gpm_sample earlier, later;
    nvml_gpm_metric metrics[512]; /* NVIDIA's array grows with each release, so this one has room to spare. */
} nvml_gpm_query;

enum nvml_result {
    NV_SUCCESS = 0,
    NV_NO_PERMISSION = 4,
    NV_NOT_FOUND = 6,
    NV_INSUFFICIENT_SIZE = 7,
    NV_FUNCTION_NOT_FOUND = 13,
    NV_GPU_IS_LOST = 15,
    NV_RESET_REQUIRED = 16,
};

enum {
    NV_NAME_BYTES = 96,
    NV_ENABLED = 1,
    NV_ECC_UNCORRECTED = 1,
    NV_ECC_SINCE_RESET = 0,
    NV_EVENT_XID = 8,
    NV_MAX_LINKS = 18,
    NV_LINK_TO_SWITCH = 2,
    NV_LEVEL_BOARD = 0,
    NV_LEVEL_SWITCH = 10,
    NV_LEVEL_SWITCHES = 20,
    NV_LEVEL_HOST_BRIDGE = 30,
    NV_LEVEL_NUMA_NODE = 40,
    NV_GPM_VERSION = 1,
    NV_GPM_SM_ACTIVITY = 2,
    NV_GPM_TENSOR_ACTIVITY = 5,
};

struct nvml_calls {
    const char *(*nvmlErrorString)(unsigned result);
#define REQUIRED(name, parameters) unsigned(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
#define OPTIONAL REQUIRED
#include "node/confine/nvml_calls.def"
#undef REQUIRED
#undef OPTIONAL
};
