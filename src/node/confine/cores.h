/* cores.h: which of a node's CPUs a job gets, and which of a step's each task gets. No I/O. */
#pragma once

#include "model/binding.h"
#include "node/confine/thread_set.h"
#include "wire/confine_messages.h"

/* The same cores with each thread as a CPU of its own. */
cpu_unit_vector cores_split(struct arena *arena, const cpu_unit_vector *cores);
struct thread_set cores_threads(const cpu_unit_vector *cpus);
uint32_t cores_count(const cpu_unit_vector *cpus);

struct core_request {
    uint32_t count;
    uint32_t threads_per_core; /* How many of a CPU's to use. 0: all. */
    bool spread;               /* Over the NUMA nodes, rather than into as few as can be. */
    struct thread_set near;    /* The threads that are close to its GPUs. */
};

/* `holders` says how many jobs hold each of `cpus`. Only where too few are free does the job share some.
 * The result is in the order of `cpus`. */
cpu_unit_vector cores_choose(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const struct core_request *request);

/* The CPUs of a job that has `threads` and is to have `count`. It keeps as many of its own as it can. */
cpu_unit_vector cores_resize(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const u32_vector *threads, uint32_t count);

struct task_cores {
    const cpu_unit_vector *job, *step; /* Their CPUs on this node. */
    uint32_t tasks;                    /* On this node. */
    uint32_t cpus_per_task;            /* 0: not asked. */
    const struct cpu_binding *binding;
};

/* The threads of the step's `index`th task on this node. False for a list that names none of the job's. */
bool cores_for_task(const struct task_cores *layout, uint32_t index, struct thread_set *threads,
                    struct error *err);
