/* checkup.h: what this machine lets an agent do for its jobs, in words for `rota doctor`. */
#pragma once

#include "model/node.h"

/* It settles the agent's cgroups, so call it before SIGCHLD is ignored. */
machine_check_vector checkup_machine(struct arena *arena);
