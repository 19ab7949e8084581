/* nvml.h: finds and reads NVIDIA's GPUs through the driver's management library, which is loaded at run time
 * if it is installed. */
#pragma once

#include "node/confine/thread_set.h"
#include "wire/confine_messages.h"

#define NVML_MAX_GPUS 64

struct nvml_gpus {
    /* The devices are in bus order. If CUDA_VISIBLE_DEVICES is set, only the devices that it names have
     * numbers. */
    gpu_device_vector devices;
    /* How many GPUs are in MIG mode. They have no numbers, and `devices` is empty unless some other GPU has a
     * number. */
    uint32_t in_mig_mode;
    const char *failure; /* Why no GPU was found although the library is installed, or NULL. */
};

/* The first call loads the library, for the life of the process. */
const struct nvml_gpus *nvml_gpus(void);
/* Adds the hardware threads that are close to the device at `index` in `devices`. */
void nvml_add_near_threads(size_t index, struct thread_set *threads);
/* Reads a GPU's load. The call can take long, and any thread may make it. Returns false if the GPU does not
 * answer. */
bool nvml_read(size_t index, struct gpu_reading *reading);
