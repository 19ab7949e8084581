/* hardware.h: finds this machine's cores and memory, as far as this process may use them. */
#pragma once

#include "model/node.h"
#include "wire/confine_messages.h"

struct topology {
    cpu_unit_vector cores; /* Cores of the same socket and NUMA node are adjacent. */
    uint64_t memory_bytes;
    bool simulated;          /* The topology comes from HWLOC_SYNTHETIC or HWLOC_XMLFILE. */
    bool is_part_of_machine; /* A cpuset or an affinity keeps this process from some of the CPUs. */
    uint64_t quota_cpus;     /* The result of hardware_cgroup_cpus. */
};

bool hardware_read_topology(struct arena *arena, struct topology *topology, struct error *err);
/* A CPU is a physical core, and a cgroup's CPU quota limits the number of CPUs. */
bool hardware_discover(struct hardware *hardware, struct error *err);
/* Returns the tightest memory limit on a process whose /proc/PID/cgroup reads `membership`, with the
 * hierarchies mounted at `root`. Returns UINT64_MAX if there is no limit. */
uint64_t hardware_cgroup_memory_bytes(const char *root, const char *membership);
/* As hardware_cgroup_memory_bytes, but for CPU quotas, in whole CPUs. A quota of less than one CPU counts as
 * one. */
uint64_t hardware_cgroup_cpus(const char *root, const char *membership);
