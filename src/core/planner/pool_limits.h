/* pool_limits.h: finds the nodes that a job can never use because of a pool, so that a job with no other
 * nodes is refused at once. */
#pragma once

#include "core/planner/demand.h"

/* Returns the host's pool, or NULL. */
const struct node_pool *pool_limits_pool_of(const struct inventory *inventory, const struct host *host);
/* Returns whether the host is the one that `rota up` found on the controller's own machine. */
bool pool_limits_is_own_host(const struct host *host);
/* Returns whether the host ends too soon for the job, or is kept free because jobs are to go to pilots. */
bool pool_limits_rule_out(const struct demand *demand, const struct host *host);
/* Fails, with the numbers, if one of the job's nodes ends too soon for it. */
bool pool_limits_check_time(const struct demand *demand, struct error *err);
