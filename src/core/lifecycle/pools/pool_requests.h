/* pool_requests.h: the functions of pool_requests.c. */
#pragma once

#include "core/explain/pool_state.h"
#include "core/lifecycle/state.h"

/* Adds the pools of the nodes that would suit a waiting job if they were there. */
void pool_requests_gather_facts(struct core *core, const struct live_job *job, const string_vector *absent,
                                struct arena *arena, pool_facts_vector *facts);
