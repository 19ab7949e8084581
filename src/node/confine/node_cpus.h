/* node_cpus.h: which of the machine's CPUs are this node's, where several nodes of one cluster share it. */
#pragma once

#include "node/spool.h"
#include "wire/confine_messages.h"

/* Takes `count` CPUs that no other agent has: cores if there are enough, or else threads. They are held for
 * as long as *fd stays open. None if they do not fit. */
cpu_unit_vector node_cpus_take(struct arena *arena, const struct spool *spool, const cpu_unit_vector *cores,
                               uint32_t count, int *fd);
