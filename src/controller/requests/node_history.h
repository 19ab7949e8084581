/* node_history.h: recording in the audit trail when each node leaves service, and when it returns. */
#pragma once

#include "controller/loop/state.h"

void node_history_open(struct controller *controller);
void node_history_close(struct controller *controller);
/* Takes the nodes' states from a core that has just been loaded. */
void node_history_restart(struct controller *controller);
/* Adds the changes of state to the commit that holds `changes`. */
void node_history_record(struct controller *controller, const struct changes *changes);
