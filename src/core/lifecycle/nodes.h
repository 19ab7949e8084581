/* nodes.h: an operator's changes to nodes, to partitions and to the configuration. core/core.h declares the
 * commands themselves. */
#pragma once

#include "core/lifecycle/state.h"

/* Drains or downs each node that has such a State in the configuration file. */
void nodes_apply_configured_states(struct core *core);
/* Forgets the idle nodes that the configuration file once named and no longer names. */
void nodes_forget_dropped(struct core *core);
/* Updates the inventory, the pools and the pending jobs after the configuration's nodes or partitions have
 * changed. */
void nodes_follow_config(struct core *core);
