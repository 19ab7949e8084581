/* singletons.h: the functions of singletons.c. */
#pragma once

#include "core/lifecycle/state.h"

void singletons_join(struct core *core, struct live_job *job);
void singletons_leave(struct core *core, struct live_job *job);
