/* pools_json.h: turns the pools of nodes into JSON, for `rota pool status --json` and the API. */
#pragma once

#include "model/node_pool.h"

#include <jansson.h>

/* `listing` is the reply to MSG_LIST_POOLS. The caller owns the array. */
json_t *pools_json(const struct pool_listing *listing);
