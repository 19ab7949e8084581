/* cores.h: chooses which of a node's CPUs a job gets, and which of a step's CPUs each task gets. This module
 * does no I/O. */
#pragma once

#include "model/binding.h"
#include "node/confine/thread_set.h"
#include "wire/confine_messages.h"

/* Returns the same cores with each thread as a CPU of its own. */
cpu_unit_vector cores_split(struct arena *arena, const cpu_unit_vector *cores);
struct thread_set cores_threads(const cpu_unit_vector *cpus);
uint32_t cores_count(const cpu_unit_vector *cpus);

struct core_request {
    uint32_t count;
    uint32_t threads_per_core; /* How many threads of each CPU to use, or 0 for all. */
    bool spread; /* Spread the CPUs over the NUMA nodes, rather than packing them into as few as possible. */
    struct thread_set near; /* The threads that are close to the job's GPUs. */
};

/* `holders` says how many jobs hold each of `cpus`. The job shares CPUs with others only if too few are free.
 * The result is in the order of `cpus`. */
cpu_unit_vector cores_choose(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const struct core_request *request);

/* Returns the CPUs for a job that now has `threads` and is to have `count` CPUs. The job keeps as many of its
 * present CPUs as it can. */
cpu_unit_vector cores_resize(struct arena *arena, const cpu_unit_vector *cpus, const uint32_t *holders,
                             const u32_vector *threads, uint32_t count);

/* Returns the places in `cpus` of the CPUs that have any of the threads. */
u32_vector cores_places(struct arena *arena, const cpu_unit_vector *cpus, const u32_vector *threads);
/* Returns `count` numbers below `total`. The lowest that are not taken come first. */
u32_vector cores_number(struct arena *arena, const struct thread_set *taken, uint32_t total, uint32_t count);

struct task_cores {
    const cpu_unit_vector *job, *step; /* The job's and the step's CPUs on this node. */
    uint32_t tasks;                    /* The number of tasks on this node. */
    uint32_t cpus_per_task;            /* 0 if the user did not ask for a number. */
    const struct cpu_binding *binding;
    enum cpu_distribution over_sockets, over_cores;
};

/* Gives the threads of the step's task number `index` on this node. Returns false if --cpu-bind lists none of
 * the job's CPUs. */
bool cores_for_task(const struct task_cores *layout, uint32_t index, struct thread_set *threads,
                    struct error *err);
