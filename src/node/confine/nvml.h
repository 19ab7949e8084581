/* nvml.h: reads one figure at a time from an NVIDIA GPU. Any thread may call these functions, and each can
 * block for seconds. Each returns false if the driver lacks the call or the GPU does not answer.
 *
 * A call attaches the process to the GPU, so read only the GPUs that jobs hold. See nvml_session.h. */
#pragma once

#include "wire/confine_messages.h"

bool nvml_read_busy(const struct gpu_device *gpu, uint32_t *percent);
bool nvml_read_power(const struct gpu_device *gpu, uint32_t *milliwatts);
bool nvml_read_power_limit(const struct gpu_device *gpu, uint32_t *milliwatts);
bool nvml_read_energy(const struct gpu_device *gpu, uint64_t *millijoules);
/* Returns whether the process is an MPS server, to which the driver credits the work of its clients. */
bool nvml_is_mps_server(uint32_t pid);
/* Appends the processes that compute on the GPU, with their memory, which is 0 if the driver does not know.
 */
bool nvml_read_processes(const struct gpu_device *gpu, struct arena *arena, gpu_process_vector *processes);
/* Appends an entry, with a pid and a busy percentage, for each of the driver's samples after `since_us`, and
 * advances that time. */
bool nvml_read_process_busy(const struct gpu_device *gpu, uint64_t *since_us, struct arena *arena,
                            gpu_process_vector *processes);
/* Gives the activity since the previous call for the same GPU, and so returns false the first time. */
bool nvml_read_activity(const struct gpu_device *gpu, double *sm_percent, double *tensor_percent);
