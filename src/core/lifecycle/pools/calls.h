/* calls.h: the functions of calls.c. */
#pragma once

#include "core/lifecycle/pools/live_pools.h"

void calls_add_action(pool_action_vector *actions, struct arena *arena, struct pool_action action);
/* The order's machine is not coming. It is stopped in case, and the pool backs off. */
void calls_give_up(struct core *core, struct live_pool *pool, struct live_order *order, const char *why);
void calls_make_due(struct core *core, struct live_pool *pool, pool_action_vector *actions,
                    struct arena *arena);
