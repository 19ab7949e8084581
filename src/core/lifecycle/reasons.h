/* reasons.h: gathering the facts from which core/explain says why a job waits. Gathering them changes
 * nothing.
 *
 * The controller calls these functions, so they are named core_*. Like the core's other views, the facts
 * point into `arena` and into the core, and are valid only until the next event. */
#pragma once

#include "core/core.h"
#include "core/explain/explain.h"

/* Returns the most CPUs and memory that one of the partition's nodes offers, and the partition's time
 * limit. */
struct ceiling core_partition_limits(struct core *core, const char *partition_name);
/* Returns false unless the job is pending. */
bool core_gather_waiting_facts(struct core *core, uint64_t id, int64_t now_ms, struct arena *arena,
                               struct waiting_facts *facts);
