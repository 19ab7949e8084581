/* pools_json.h: the pools of nodes, as `rota pool status --json` prints them. */
#pragma once

#include "model/node_pool.h"

#include <jansson.h>

/* The listing answers MSG_LIST_POOLS. The caller owns the array. */
json_t *pools_json(const struct pool_listing *listing);
