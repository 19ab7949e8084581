/* remedies.h: finding the smallest changes to a pending job's request with which the job would start at
 * once. */
#pragma once

#include "core/explain/waiting.h"
#include "core/lifecycle/state.h"

/* Fills in `facts->changes`. The job must be in a queue. */
void remedies_search(struct core *core, const struct live_job *job, struct arena *arena,
                     struct waiting_facts *facts);
