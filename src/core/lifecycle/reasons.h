/* reasons.h: the facts from which core/explain says why a job waits. Gathering them changes nothing.
 *
 * Like the core's other views, they borrow from it until the next event, and from `arena`. */
#pragma once

#include "core/core.h"
#include "core/explain/explain.h"

/* The live job with this very id, even if an array has the id too. NULL if there is none. */
const struct job *core_view_job(struct core *core, uint64_t id, struct arena *arena);
struct ceiling core_ceiling(struct core *core, const char *partition);
/* False unless the job is pending. */
bool core_gather_waiting_facts(struct core *core, uint64_t id, int64_t now_ms, struct arena *arena,
                               struct waiting_facts *facts);
