/* calls.h: deciding which calls to make to a pool's provider, and acting on the provider's answers. */
#pragma once

#include "core/lifecycle/pools/live_pools.h"

/* Appends the action, with copies of its pool and its order. */
void calls_add_action(pool_action_vector *actions, struct arena *arena, struct pool_action action);
/* Gives up on an order whose machine is not coming. The machine is stopped in case it exists, and the pool
 * backs off. */
void calls_give_up(struct core *core, struct live_pool *pool, struct live_order *order, const char *why);
/* Appends the calls to start, stop and list machines that are due for the pool. */
void calls_make_due(struct core *core, struct live_pool *pool, pool_action_vector *actions,
                    struct arena *arena);
/* Withdraws those orders of the machine whose nodes have not joined. */
void calls_stop_unjoined(struct core *core, struct live_order *order);
