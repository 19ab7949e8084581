/* ranking.h: puts the hosts in the order in which a job that starts now should take them. */
#pragma once

#include "core/planner/capacity.h"
#include "core/planner/job_mix.h"

struct ranking;

struct ranking *ranking_new(struct inventory *inventory, struct job_mix *mix);
void ranking_free(struct ranking *ranking);

/* Ranks those of the hosts that have a free CPU, in place of any earlier ranking. `hosts` is borrowed until
 * the last call of ranking_next. The window's `work` grows with the cost, in nodes examined. */
void ranking_begin(struct ranking *ranking, const struct demand *demand, const host_set *hosts,
                   const struct window *window);
/* Returns the best host that has not been returned yet, or NULL. No host's use may change in between. */
struct host *ranking_next(struct ranking *ranking);
