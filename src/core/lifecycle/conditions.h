/* conditions.h: the functions of conditions.c. */
#pragma once

#include "core/lifecycle/state.h"

void conditions_note_delay(struct live_dependency *dependency, int64_t met_at_ms);
void conditions_set(struct live_job *job, const struct dependency *dependency);
