/* status.h: the request for the controller's status and settings. */
#pragma once

#include "controller/loop/peer.h"

void status_handle(struct peer *peer, const struct message *message);
