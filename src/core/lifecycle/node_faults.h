/* node_faults.h: draining a node that is unfit, as shown by its health check, its site scripts or its
 * memory. */
#pragma once

#include "core/lifecycle/state.h"

/* Drains a node whose real memory is more than a tenth below what it declares, and resumes the node when that
 * is no longer so. */
void node_faults_check_memory(struct core *core, struct host *host);
