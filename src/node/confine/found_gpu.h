/* found_gpu.h: everything that an agent knows about one GPU, whichever vendor's code found it. */
#pragma once

#include "wire/confine_messages.h"

struct found_gpu {
    struct gpu gpu;           /* The controller is told this. */
    struct gpu_device device; /* Shepherds are told this. */
    u32_vector near_threads;  /* The hardware threads that are close to the GPU. */
    bool is_in_mig_mode;      /* Programs can use only the instances of such a GPU. */
};

typedef VECTOR(struct found_gpu) found_gpu_vector;

/* Each vendor's GPUs are adjacent, and in the order in which its runtime counts them. */
struct found_gpus {
    found_gpu_vector list;
    const char *nvidia_failure; /* Why NVIDIA's driver, although it is installed, gives no GPU. */
};

extern const struct record_type found_gpu_type, found_gpus_type;

/* Appends a GPU, after it has copied the members that `gpu` and `device` share from the device. */
void found_gpu_add(struct arena *arena, found_gpu_vector *list, struct found_gpu found);
/* Returns whether a variable such as CUDA_VISIBLE_DEVICES lets the agent offer a GPU. A user or an outer
 * scheduler sets the variable to a list of indices, or of prefixes of UUIDs. */
bool found_gpu_is_visible(const char *variable, struct maybe index, const char *uuid);
