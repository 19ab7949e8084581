/* doctor_checks.h: what this machine lets an agent do for its jobs, in words for `rota doctor`. */
#pragma once

#include "model/node.h"

/* It settles the agent's cgroups, so call it before SIGCHLD is ignored. */
machine_check_vector doctor_checks_run(struct arena *arena);
