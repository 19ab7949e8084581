/* binding.h: how tasks are to be bound to the CPUs that they were given. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Stored, so the numbers never change. */
enum cpu_hint {
    HINT_NONE = 0,
    HINT_MULTITHREAD = 1,
    HINT_NOMULTITHREAD = 2, /* Use one thread of each core, as the next two do. */
    HINT_COMPUTE_BOUND = 3,
    HINT_MEMORY_BOUND = 4, /* Spread the cores over the NUMA nodes. */
};

enum bind_kind {
    BIND_AUTO, /* To their own CPUs, if the tasks divide the step's evenly. */
    BIND_NONE,
    BIND_THREADS,
    BIND_CORES,
    BIND_SOCKETS,
    BIND_NUMA_NODES,
    BIND_LIST, /* map_cpu or mask_cpu. */
};

struct cpu_binding {
    enum bind_kind kind;
    bool verbose;
    VECTOR(u32_vector) list; /* Each task's hardware threads in turn, and then round again. */
};

bool cpu_hint_parse(const char *text, enum cpu_hint *hint, struct error *err);
/* Reads the value of --cpu-bind. NULL is BIND_AUTO. */
bool cpu_binding_parse(struct arena *arena, const char *text, struct cpu_binding *binding, struct error *err);
