/* hardware.h: what this machine has, as far as this process may use it. */
#pragma once

#include "model/node.h"
#include "wire/confine_messages.h"

struct topology {
    cpu_unit_vector cores; /* Neighbours side by side. */
    uint64_t memory_bytes;
    bool simulated;          /* It comes from HWLOC_SYNTHETIC or HWLOC_XMLFILE. */
    bool is_part_of_machine; /* A cpuset or an affinity keeps this process from some of the CPUs. */
    uint64_t quota_cpus;     /* As hardware_cgroup_cpus gives it. */
};

bool hardware_read_topology(struct arena *arena, struct topology *topology, struct error *err);
/* A CPU is a physical core, and a CPU quota limits their count. The list of GPUs lasts as long as the
 * process. */
bool hardware_discover(struct hardware *hardware, struct error *err);
/* The type by which jobs ask for a model: "NVIDIA A100-SXM4-80GB" is "a100". NULL if it has no name. */
const char *hardware_gpu_type(struct arena *arena, const char *model);
/* The tightest memory limit on a process whose /proc/PID/cgroup reads `membership`, with the hierarchies
 * mounted at `root`. UINT64_MAX if there is none. */
uint64_t hardware_cgroup_memory_bytes(const char *root, const char *membership);
/* The same for its CPU quotas, in whole CPUs. A quota of less than one counts as one. */
uint64_t hardware_cgroup_cpus(const char *root, const char *membership);
