/* resources.h: what a job asks for, in the user's own terms. A count of 0 means "not asked". */
#pragma once

#include "model/binding.h"
#include "model/gres.h"

enum memory_basis {
    MEMORY_NONE = 0, /* Nothing is reserved. */
    MEMORY_PER_NODE = 1,
    MEMORY_PER_CPU = 2, /* Also Grid Engine's "per slot". */
    MEMORY_PER_GPU = 3,
    MEMORY_WHOLE_NODE = 4, /* --mem=0 */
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

    uint32_t gpus; /* For the whole job. */
    uint32_t gpus_per_node, gpus_per_task;
    const char *gpu_type;
    gres_vector gres;     /* On each node. GPUs are never listed here. */
    gres_vector licenses; /* For the whole job. */

    bool exclusive;
    bool overcommit; /* One task's CPUs on each node serve all of its tasks. */
    bool spread;     /* Use as many nodes as there can be, and even the tasks out. */

    /* Which nodes will do. */
    const char *constraint; /* See feature.h. */
    const char *prefer;     /* A constraint that is dropped when it would make the job wait. */
    const char *nodelist, *exclude;
    uint32_t min_sockets, min_cores_per_socket, min_threads_per_core;
    uint64_t min_tmp_disk_bytes;
    const char *host_pattern, *architecture; /* As in pattern.h, for the name and for qsub_architecture. */

    enum cpu_hint hint; /* Without one, tasks use `min_threads_per_core` of each core, or else all. */
};

extern const struct record_type memory_request_type, resources_type;

/* Reads a list as --gres takes it. It replaces `gres` and `gpus_per_node`, and sets any GPU type. */
bool resources_set_gres(struct arena *arena, struct resources *resources, const char *text,
                        struct error *err);
/* How many tasks and CPUs the request comes to on that many nodes. */
uint32_t resources_task_count(const struct resources *resources, uint32_t nodes);
uint32_t resources_cpu_count(const struct resources *resources, uint32_t nodes);
uint32_t resources_gpu_count(const struct resources *resources, uint32_t nodes);
/* The bytes that go with this many CPUs and GPUs on a node that has `node_bytes`. */
uint64_t memory_request_bytes(struct memory_request memory, uint64_t cpus, uint64_t gpus,
                              uint64_t node_bytes);
