/* status.h: the requests for the controller's status, settings and network. */
#pragma once

#include "controller/loop/peer.h"

void status_handle(struct peer *peer, const struct message *message);
void status_handle_network(struct peer *peer, const struct message *message);
