/* node_cpus.h: which of the machine's CPUs are this node's, where several nodes share it. */
#pragma once

#include "model/tenancy.h"
#include "node/agent/hardware.h"
#include "node/common/spool.h"

/* Whether a node of `count` CPUs can tell which ones are its own. If it cannot, its jobs must not be bound:
 * its neighbours may be out of sight, as pods are, and all of them would choose the same cores. */
bool node_cpus_are_own(const struct topology *topology, uint32_t count, enum tenancy tenancy);

/* Takes `count` CPUs that no other agent in its folder has: cores if there are enough, or else threads. They
 * are held for as long as *fd stays open. None if they do not fit. */
cpu_unit_vector node_cpus_take(struct arena *arena, const struct spool *spool, const cpu_unit_vector *cores,
                               uint32_t count, int *fd);
