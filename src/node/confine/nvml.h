/* nvml.h: NVIDIA's GPUs, through the driver's management library, which is loaded if it is there. */
#pragma once

#include "node/confine/thread_set.h"
#include "wire/confine_messages.h"

#define NVML_MAX_GPUS 64

struct nvml_gpus {
    /* In the order of the bus. If CUDA_VISIBLE_DEVICES is set, only those that it names have numbers. */
    gpu_device_vector devices;
    uint32_t in_mig_mode; /* These have no numbers, and unless another has one, there are no devices. */
    const char *failure;  /* Why there are none, though the library is there. */
};

/* The first call loads the library, for the life of the process. */
const struct nvml_gpus *nvml_gpus(void);
/* `index` is a place among the devices. Adds the hardware threads that are close to it. */
void nvml_add_near_threads(size_t index, struct thread_set *threads);
/* It can take long, and any thread may call it. False if the GPU does not say. */
bool nvml_read(size_t index, struct gpu_reading *reading);
