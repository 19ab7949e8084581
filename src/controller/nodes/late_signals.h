/* late_signals.h: signals for a node whose agent is away, as after a restart of either daemon.
 *
 * An agent's hello makes up for every other effect that it has missed, but says nothing of signals. */
#pragma once

#include "controller/loop/peer.h"

/* For a committed signal that had no agent to go to. */
void late_signals_keep(struct controller *controller, const struct effect *effect);
/* Call it after the agent's welcome. */
void late_signals_send(struct peer *agent);

void late_signals_open(struct controller *controller);
void late_signals_close(struct controller *controller);
