/* reconfigure.h: reading the configuration again, on a thread, and applying it to the running cluster. */
#pragma once

#include "controller/loop/peer.h"

void reconfigure_open(struct controller *controller);
void reconfigure_close(struct controller *controller);
void reconfigure_handle(struct peer *peer, const struct message *message);
