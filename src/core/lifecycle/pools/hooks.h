/* hooks.h: where the rest of the lifecycle meets the pools of nodes. */
#pragma once

#include "core/core.h"
#include "core/explain/pool_state.h"

struct live_job;

void live_pools_open(struct core *core); /* Before the inventory is configured. */
void live_pools_close(struct core *core);
void live_pools_restore_entry(struct core *core, const struct entry *entry);
/* Adds the pools that were made by command to a configuration that is about to take over. */
bool live_pools_extend_config(const struct core *core, struct config *config, struct error *err);
/* Takes up the configuration's pools, once it is in force and all is restored. */
void live_pools_follow_config(struct core *core);
/* Adds the pools of the nodes that would suit a waiting job if they were there. */
void live_pools_gather_facts(struct core *core, const struct live_job *job, const string_vector *absent,
                             struct arena *arena, pool_facts_vector *facts);
