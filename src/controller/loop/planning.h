/* planning.h: giving the core's planner its slices of time.
 *
 * When a slice leaves the planner with more to do, planning pauses until the slice's changes are on their way
 * to the disk. Commits then stay short, and so does the wait of every reply in them. */
#pragma once

#include "controller/loop/state.h"

void planning_open(struct controller *controller);
void planning_close(struct controller *controller);

/* Runs one slice, unless planning is paused, the store is failing or the controller is stopping. */
void planning_advance(struct controller *controller);
/* Ends a pause. Call this just before the core's changes are taken for a commit. */
void planning_resume(struct controller *controller);
/* Returns when the next slice is due, on the wall clock. Unset if only an event can make one due. */
struct maybe planning_next_ms(const struct controller *controller);
