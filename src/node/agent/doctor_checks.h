/* doctor_checks.h: describes, for `rota doctor`, what this machine lets the agent do for its jobs. */
#pragma once

#include "model/node.h"

/* The checks choose the agent's cgroups, which may mean waiting for a child. So call this function before
 * SIGCHLD is ignored. */
machine_check_vector doctor_checks_run(struct arena *arena);
