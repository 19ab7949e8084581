/* headcount.h: how many connections each user holds, so that none can use up a daemon's descriptors. */
#pragma once

#include "base/error.h"
#include "base/map.h"

/* `counts` starts zeroed, and is empty again when all have left. The daemon's own user has no limit. Others
 * may each hold a quarter of its descriptors, at `descriptors_each` to a connection. */
bool headcount_enter(struct map *counts, uint32_t uid, unsigned descriptors_each, struct error *err);
void headcount_leave(struct map *counts, uint32_t uid);
