/* reservations.h: creating, changing and ending reservations. The planner keeps other jobs off reserved
 * nodes. core/accounting.h declares the commands. */
#pragma once

#include "core/lifecycle/state.h"

/* Adds a copy of the reservation, in place of any that has the same name. It stores nothing. */
void reservations_put(struct core *core, const struct reservation *reservation);
/* Removes the reservations that are over, and moves each repeating reservation to its next start. */
void reservations_advance(struct core *core);
/* Swaps the nodes that reservations can no longer use for idle ones, as their flags ask. */
void reservations_replace_nodes(struct core *core);
/* Checks that the job may use the reservation that it names, if it names one. A job that names no partition
 * is given the reservation's partition. */
bool reservations_admit(struct core *core, struct job_spec *spec, struct arena *arena, struct error *err);
