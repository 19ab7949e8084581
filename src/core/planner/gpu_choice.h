/* gpu_choice.h: chooses which of a node's free GPUs a job gets. */
#pragma once

#include "core/planner/host.h"

/* Cuts an ascending list of device numbers down to the `count` that are best connected to each other. Among
 * equally good sets, the one that leaves the best links to later jobs wins, and then the lowest numbers. */
void gpu_choice_narrow(const struct host *host, u32_vector *candidates, size_t count);
