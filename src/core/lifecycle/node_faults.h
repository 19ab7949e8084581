/* node_faults.h: draining a node that its health check, its site scripts or its memory show to be unfit. */
#pragma once

#include "core/lifecycle/state.h"

/* Drains a node that has over a tenth less memory than it declares, and resumes one that no longer has. */
void node_faults_check_memory(struct core *core, struct host *host);
