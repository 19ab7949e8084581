/* reservations.h: the functions of reservations.c. */
#pragma once

#include "core/lifecycle/state.h"

void reservations_restore(struct core *core, const struct reservation *reservation);
/* Removes those that are over, and moves on those that repeat. */
void reservations_advance(struct core *core);
/* Whether the job may use the reservation that it names, if any. May give it the reservation's partition. */
bool reservations_admit(struct core *core, struct job_spec *spec, struct arena *arena, struct error *err);
