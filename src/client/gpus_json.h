/* gpus_json.h: turns a node's GPUs into JSON, for `rota gpus --json` and the API. */
#pragma once

#include "model/node.h"

#include <jansson.h>

/* Appends an object to `list` for each of the node's GPUs. */
void gpus_json_add(json_t *list, struct arena *arena, const struct node *node);
