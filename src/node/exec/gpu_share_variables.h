/* gpu_share_variables.h: tells frameworks how much of a shared GPU they may use. This module does no I/O. */
#pragma once

#include "model/job.h"
#include "model/variables.h"

/* Adds the variables for one of `processes` processes that divide the node allocation's share evenly. A
 * variable that the user has set is left alone. The values that an enclosing job or step was given are
 * removed, even if this allocation has no share. */
void gpu_share_variables_add(struct variables *environment, const struct node_alloc *alloc,
                             uint32_t processes);
