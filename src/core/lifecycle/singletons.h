/* singletons.h: the groups behind --dependency=singleton. Every live job is in the group for its owner and
 * name, and a singleton job may start only when it is the oldest there. */
#pragma once

#include "core/lifecycle/state.h"

void singletons_join(struct core *core, struct live_job *job);
/* Takes the job out of its group, and wakes any singleton job that has become the oldest. */
void singletons_leave(struct core *core, struct live_job *job);
