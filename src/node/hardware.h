/* hardware.h: what this machine has, as far as this process may use it. */
#pragma once

#include "model/node.h"

/* A CPU is a physical core. GPUs are not looked for. */
bool hardware_discover(struct hardware *hardware, struct error *err);
/* The tightest memory limit on a process whose /proc/PID/cgroup reads `membership`, with the hierarchies
 * mounted at `root`. UINT64_MAX if there is none. */
uint64_t hardware_cgroup_memory_bytes(const char *root, const char *membership);
