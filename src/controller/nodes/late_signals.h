/* late_signals.h: keeping signals for a node whose agent is away, as after a restart of either daemon.
 *
 * An agent's hello makes up for every other effect that the agent has missed, but a hello says nothing about
 * signals. */
#pragma once

#include "controller/loop/peer.h"

/* Keeps a committed signal that had no agent to go to. */
void late_signals_keep(struct controller *controller, const struct effect *effect);
/* Sends the signals that were kept for the agent's node. Call this after the agent's welcome. */
void late_signals_send(struct peer *agent);

void late_signals_open(struct controller *controller);
void late_signals_close(struct controller *controller);
