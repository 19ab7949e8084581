/* pool_requests.h: the requests of `rota pool`, which core/pools.h declares, and the facts about pools for
 * `rota why`. */
#pragma once

#include "core/explain/pool_state.h"
#include "core/lifecycle/state.h"

/* Adds to `facts` the pools of the `absent` nodes, which would suit the waiting job if they were running. */
void pool_requests_gather_facts(struct core *core, const struct live_job *job, const string_vector *absent,
                                struct arena *arena, pool_facts_vector *facts);
/* Completes a lowering of MaxNodes, once the nodes beyond the new limit have been given back. */
void pool_requests_lower_max_nodes(struct core *core);
