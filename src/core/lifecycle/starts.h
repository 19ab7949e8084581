/* starts.h: the functions of starts.c. */
#pragma once

#include "core/lifecycle/state.h"

void starts_plan(struct core *core);
