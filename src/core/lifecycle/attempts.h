/* attempts.h: the functions of attempts.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Takes the node allocations that the record does not call released. */
void attempts_attach(struct core *core, struct live_job *job, const struct allocation *record);
void attempts_detach(struct core *core, struct live_job *job);
void attempts_set_suspended(struct core *core, struct live_job *job, bool suspended);
void attempts_stop(struct core *core, struct live_job *job, enum stop_cause cause);
