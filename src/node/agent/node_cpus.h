/* node_cpus.h: decides which of the machine's CPUs belong to this node, where several nodes share a
 * machine. */
#pragma once

#include "model/tenancy.h"
#include "node/agent/hardware.h"
#include "node/common/spool.h"

/* Whether a node of `count` CPUs can tell which CPUs are its own. If the node cannot, its jobs must not be
 * bound: other nodes on the machine may be invisible to it, as pods are, and all of the nodes would choose
 * the same cores. */
bool node_cpus_are_own(const struct topology *topology, uint32_t count, enum tenancy tenancy);

/* Takes `count` CPUs that no other agent of the same cluster folder has: cores if there are enough, or else
 * threads. The CPUs are held for as long as *fd stays open. The result is empty if too few CPUs are free. */
cpu_unit_vector node_cpus_take(struct arena *arena, const struct spool *spool, const cpu_unit_vector *cores,
                               uint32_t count, int *fd);
