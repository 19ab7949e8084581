/* pool_variables.h: the variables that describe a pool and its nodes to a provider. docs/pools.md lists them.
 */
#pragma once

#include "model/config/config.h"
#include "model/variables.h"

/* Adds the `inherited` variables, except for rota's own, because they hold the credentials of the provider's
 * tools. */
void pool_variables_inherit(struct variables *variables, char *const *inherited);
void pool_variables_add_pool(struct variables *variables, const struct node_pool *pool);
void pool_variables_add_size(struct variables *variables, const struct node_config *node);
/* Returns whether these KEY=VALUE changes alter what a pilot asks of the outer scheduler. */
bool pool_variables_affect_pilots(const string_vector *changes);
