/* nvidia_gpus.h: finds NVIDIA's GPUs and their MIG instances through NVML, and checks their health. */
#pragma once

#include "node/confine/found_gpu.h"

/* Appends the GPUs in bus order, each followed by its instances. They must be the first in the list. GPUs in
 * `earlier` are not examined again, and stay in the list if they are lost. */
void nvidia_gpus_find(struct arena *arena, const found_gpu_vector *earlier, struct found_gpus *found);
/* Returns what is wrong with the GPU, or NULL. An instance has the faults of its whole GPU. */
const char *nvidia_gpus_fault(struct arena *arena, const struct gpu_device *device);
