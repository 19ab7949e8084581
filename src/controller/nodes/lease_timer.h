/* lease_timer.h: giving up on a node that has been silent for its whole lease.
 *
 * Leases run on a clock that stands still while the controller does, as when its machine sleeps. A node
 * cannot be blamed for silence at a time when nobody was listening. */
#pragma once

#include "controller/loop/state.h"

/* Gives every node a whole lease from now. Call this once the controller listens, and after a
 * reconfiguration. */
void lease_timer_start(struct controller *controller);
/* Does the same for a core that has been loaded again, but only if the timer has been started before. */
void lease_timer_restart(struct controller *controller);
/* `held_s` is the length by which the node's agent renews its lease, or UINT32_MAX if that is unknown. */
void lease_timer_renew(struct controller *controller, const char *node, uint32_t held_s);
void lease_timer_close(struct controller *controller);
