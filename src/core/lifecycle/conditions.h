/* conditions.h: a live job's own copy of its dependency conditions, with counts of those that are met and
 * have failed. dependencies.h decides the conditions. */
#pragma once

#include "core/lifecycle/state.h"

/* Records that a condition with a delay will be met at this time. */
void conditions_note_delay(struct live_dependency *dependency, int64_t met_at_ms);
/* Replaces the job's conditions with a copy of `dependency`, which may be NULL. Each condition keeps the
 * verdict that it comes with. No target is watched until the conditions are evaluated. */
void conditions_set(struct live_job *job, const struct dependency *dependency);
