/* binding.h: describes how tasks are bound to the CPUs that they were given. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Hints are stored, so their numbers must never change. */
enum cpu_hint {
    HINT_NONE = 0,
    HINT_MULTITHREAD = 1,
    HINT_NOMULTITHREAD = 2, /* Uses one thread of each core, as the next two hints also do. */
    HINT_COMPUTE_BOUND = 3,
    HINT_MEMORY_BOUND = 4, /* Spreads the cores over the NUMA nodes. */
};

enum bind_kind {
    BIND_AUTO, /* Binds each task to its own CPUs, if the tasks divide the step's CPUs evenly. */
    BIND_NONE,
    BIND_THREADS,
    BIND_CORES,
    BIND_SOCKETS,
    BIND_NUMA_NODES,
    BIND_LIST, /* Binds as a map_cpu or mask_cpu list says. */
};

/* How tasks are dealt to a node's sockets, or to a socket's cores. The numbers are sent to nodes. */
enum cpu_distribution {
    CPUS_IN_BLOCKS = 0,
    CPUS_CYCLIC = 1,      /* Tasks go round in turn, and each keeps its CPUs together. */
    CPUS_FULL_CYCLIC = 2, /* The CPUs of one task go round in turn too. */
};

/* The numbers that each task is bound to, in turn. The list repeats if there are more tasks. */
typedef VECTOR(u32_vector) binding_list;

struct cpu_binding {
    enum bind_kind kind;
    bool verbose;
    binding_list list; /* The numbers are hardware threads. */
};

/* Reads one entry of a map or of a list of masks, such as "2" or "0x3". A suffix such as "*4" repeats the
 * entry for that many tasks. */
bool binding_list_add(struct arena *arena, const char *word, bool is_mask, binding_list *list);
bool cpu_hint_parse(const char *text, enum cpu_hint *hint, struct error *err);
/* Reads the value of --cpu-bind. NULL gives BIND_AUTO. */
bool cpu_binding_parse(struct arena *arena, const char *text, struct cpu_binding *binding, struct error *err);
