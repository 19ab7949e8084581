/* remedies.h: the smallest changes to a waiting job's request with which it would start at once. */
#pragma once

#include "core/explain/waiting.h"
#include "core/lifecycle/state.h"

/* Fills in the facts' `changes`. The job must stand in line. */
void remedies_search(struct core *core, const struct live_job *job, struct arena *arena,
                     struct waiting_facts *facts);
