/* nodes.h: the functions of nodes.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Drains or downs the nodes that the file says to. */
void nodes_apply_configured_states(struct core *core);
/* Forgets the idle nodes that the file named once, and does no longer. */
void nodes_forget_dropped(struct core *core);
/* Brings everything into line with a configuration whose nodes or partitions have changed. */
void nodes_follow_config(struct core *core);
