/* gpu_capacity.h: works out which GPUs of one node could serve a job, whole or as a share. */
#pragma once

#include "core/planner/capacity.h"

/* A GPU need says which GPUs suit a job, and how much of one the job takes if it shares. */
struct gpu_need {
    const char *type;
    uint64_t memory_bytes;    /* The size of the share, or the least memory of each whole GPU. */
    bool takes_unsized_gpus;  /* See the member of this name in struct demand. */
    const struct gres *parts; /* The shards or mps that are asked for, or NULL. */
};

struct gpu_share {
    uint32_t device;
    uint32_t thousandths;
    uint64_t memory_bytes;     /* 0 if the GPU's memory is unknown. */
    uint32_t left_thousandths; /* What stays free on the GPU beside this share. */
    bool opens_gpu;            /* No other job has any of the GPU. */
};

struct gpu_need gpu_need_of(const struct demand *demand);
uint64_t gpu_capacity_whole(const struct host *host, const struct gpu_need *need, enum capacity_basis basis,
                            const struct window *window);
/* Finds the fullest GPU that has room for the demand's share, so that other GPUs stay whole. Returns false if
 * none has room. */
bool gpu_capacity_find_share(const struct demand *demand, const struct host *host, enum capacity_basis basis,
                             const struct window *window, struct gpu_share *share);
/* Returns the most shards or mps of the wanted kind that any one GPU could give. */
uint64_t gpu_capacity_parts(const struct host *host, const struct gres *wanted, enum capacity_basis basis,
                            const struct window *window);
/* Returns how much of one GPU is free now. A GPU that is out of service has nothing free. */
uint32_t gpu_capacity_free_thousandths(const struct host *host, uint32_t device);
/* Returns the memory of the host's largest GPU of this type, or 0 if none has a known size. */
uint64_t gpu_capacity_largest_bytes(const struct host *host, const char *type);

/* These add to the node allocation. Whole GPUs get device numbers only if the basis counts present use. */
void gpu_capacity_pick_whole(struct arena *arena, const struct demand *demand, const struct host *host,
                             uint64_t count, enum capacity_basis basis, const struct window *window,
                             struct node_alloc *alloc);
void gpu_capacity_pick_share(struct arena *arena, const struct demand *demand, const struct host *host,
                             enum capacity_basis basis, const struct window *window,
                             struct node_alloc *alloc);
