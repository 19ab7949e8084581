/* drm_gpus.h: finds AMD's and Intel's GPUs, whose drivers describe them in sysfs. */
#pragma once

#include "node/confine/found_gpu.h"

/* Appends AMD's GPUs and then Intel's. A GPU that is built into the processor is withheld. */
void drm_gpus_find(struct arena *arena, found_gpu_vector *list);
/* These two are for AMD's GPUs, and find nothing on Intel's. The first returns what is wrong, or NULL. */
const char *drm_gpus_fault(struct arena *arena, const struct gpu_device *device);
bool drm_gpus_read_processes(const struct gpu_device *device, struct arena *arena,
                             gpu_process_vector *processes);
