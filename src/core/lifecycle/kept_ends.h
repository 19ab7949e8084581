/* kept_ends.h: the ended jobs and arrays whose watchers have not all been told yet.
 *
 * A verdict is normally stored in the commit that ends its target. A target with very many watchers tells
 * them over several commits, so its last record is kept until then, in memory and as an entry. A restart in
 * between then finds how the target ended. */
#pragma once

#include "core/lifecycle/state.h"

void kept_ends_add_job(struct core *core, const struct job *job);
void kept_ends_add_array(struct core *core, const struct array *array);
/* Drops whatever is kept under the id. */
void kept_ends_drop(struct core *core, uint64_t id);
void kept_ends_drop_all(struct core *core);
