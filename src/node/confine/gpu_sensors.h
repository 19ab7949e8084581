/* gpu_sensors.h: the calls by which a vendor's GPUs are measured. A call returns false if the GPU does not
 * give that figure. Any call can block, and any thread may make it. */
#pragma once

#include "wire/confine_messages.h"

/* A call that the vendor never answers is NULL. */
struct gpu_sensors {
    bool (*read_processes)(const struct gpu_device *gpu, struct arena *arena, gpu_process_vector *processes);
    /* Gives the driver's samples since *since_us, and advances that time. A process may have several. */
    bool (*read_process_busy)(const struct gpu_device *gpu, uint64_t *since_us, struct arena *arena,
                              gpu_process_vector *samples);
    bool (*read_busy)(const struct gpu_device *gpu, uint32_t *percent);
    bool (*read_energy)(const struct gpu_device *gpu, uint64_t *millijoules);
    bool (*read_power)(const struct gpu_device *gpu, uint32_t *milliwatts);
    bool (*read_power_limit)(const struct gpu_device *gpu, uint32_t *milliwatts);
    /* Gives the averages since the previous call. */
    bool (*read_activity)(const struct gpu_device *gpu, double *sm_percent, double *tensor_percent);
};

/* Returns NULL for a GPU that rota cannot measure. */
const struct gpu_sensors *gpu_sensors_of(const struct gpu_device *gpu);
