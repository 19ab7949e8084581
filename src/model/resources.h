/* resources.h: defines the resources that a job asks for, in the user's own terms. A count of 0 means that
 * the user did not ask. */
#pragma once

#include "model/binding.h"
#include "model/gres.h"

enum memory_basis {
    MEMORY_NONE = 0, /* Nothing is reserved. */
    MEMORY_PER_NODE = 1,
    MEMORY_PER_CPU = 2, /* This is also Grid Engine's memory "per slot". */
    MEMORY_PER_GPU = 3,
    MEMORY_WHOLE_NODE = 4, /* --mem=0 asks for this. */
};

struct memory_request {
    enum memory_basis basis;
    uint64_t bytes;
};

struct resources {
    uint32_t min_nodes, max_nodes;
    uint32_t tasks, tasks_per_node, tasks_per_gpu;
    uint32_t cpus_per_task, cpus_per_gpu, min_cpus_per_node;
    struct memory_request memory;

    uint32_t gpus; /* The GPUs of the whole job. */
    uint32_t gpus_per_node, gpus_per_task;
    const char *gpu_type;
    gres_vector gres;     /* The resources on each node. GPUs are never listed here. */
    gres_vector licenses; /* The licences of the whole job. */

    bool exclusive;
    bool overcommit; /* One task's CPUs on each node serve all of its tasks. */
    bool spread;     /* The job uses as many nodes as possible, with its tasks spread evenly. */

    /* These members say which nodes are suitable. */
    const char *constraint; /* See feature.h. */
    const char *prefer;     /* A constraint that is dropped when it would make the job wait. */
    const char *nodelist, *exclude;
    uint32_t min_sockets, min_cores_per_socket, min_threads_per_core;
    uint64_t min_tmp_disk_bytes;
    /* Patterns, as in pattern.h, for the node's name and for its qsub_architecture. */
    const char *host_pattern, *architecture;

    /* Without a hint, tasks use `min_threads_per_core` threads of each core, or all the threads if that is
     * 0. */
    enum cpu_hint hint;
    /* The job waits for nodes under at most this many leaf switches, but no longer than `switch_wait_s`. */
    uint32_t max_switches;
    struct maybe switch_wait_s;
    /* With a count of GPUs, this is the least memory of each. Without one, it asks for a share of one GPU on
     * each node. */
    uint64_t gpu_memory_bytes;
};

extern const struct record_type memory_request_type, resources_type;

/* Reads a list in the format of --gres. The list replaces `gres` and `gpus_per_node`, and sets `gpu_type` if
 * it names GPUs. */
bool resources_set_gres(struct arena *arena, struct resources *resources, const char *text,
                        struct error *err);
/* These return how many tasks, CPUs and GPUs the request comes to on this many nodes. */
uint32_t resources_task_count(const struct resources *resources, uint32_t nodes);
uint32_t resources_cpu_count(const struct resources *resources, uint32_t nodes);
uint32_t resources_gpu_count(const struct resources *resources, uint32_t nodes);
/* Returns the GPUs that this many tasks need by `gpus_per_task` or `tasks_per_gpu`. */
uint64_t resources_gpus_of_tasks(const struct resources *resources, uint64_t tasks);
/* Returns the entry of `gres` that asks for shards or for mps, or NULL. */
const struct gres *resources_gpu_parts(const struct resources *resources);
/* Returns whether the request is for a share of one GPU on each node, by its memory or in parts. */
bool resources_want_share(const struct resources *resources);
/* Returns the memory that the request gives to this many CPUs and GPUs, on a node that has `node_bytes`. */
uint64_t memory_request_bytes(struct memory_request memory, uint64_t cpus, uint64_t gpus,
                              uint64_t node_bytes);
