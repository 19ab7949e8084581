/* lifetimes.h: the rules for a job that has no time limit, on a pool's nodes that have one. */
#pragma once

#include "core/lifecycle/state.h"

/* Adds a warning to the spec if the job may run on such nodes. */
void lifetimes_warn(const struct core *core, const struct demand *demand, struct job_spec *spec,
                    struct arena *arena);
/* Call this once for an attempt that has lost its node. Returns true if the node reached its end, and the job
 * should not be started on yet another. */
bool lifetimes_note_loss(const struct core *core, struct job *job);
