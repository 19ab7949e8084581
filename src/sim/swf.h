/* swf.h: reads a trace in the Standard Workload Format of the Parallel Workloads Archive. */
#pragma once

#include "sim/workload.h"

/* If the header gives the number of processors, or else of nodes, the machine is one node with that many
 * CPUs. An error starts with "NAME:LINE: ". */
bool swf_read(struct workload *workload, const char *name, const char *text, struct error *err);
