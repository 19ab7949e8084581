/* reasons.h: the facts from which core/explain says why a job waits. Gathering them changes nothing.
 *
 * Like the core's other views, they borrow from it until the next event, and from `arena`. */
#pragma once

#include "core/core.h"
#include "core/explain/explain.h"

struct ceiling core_ceiling(struct core *core, const char *partition_name);
/* False unless the job is pending. */
bool core_gather_waiting_facts(struct core *core, uint64_t id, int64_t now_ms, struct arena *arena,
                               struct waiting_facts *facts);
