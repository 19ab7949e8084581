/* keyed_requests.h: a command that comes wrapped with a retry key, so that it acts once however often it is
 * sent. */
#pragma once

#include "controller/loop/peer.h"

/* Checks access for the command inside. Then repeats the command's receipt if there is one, or queues the
 * command. */
void keyed_requests_handle(struct peer *peer, const struct message *message);
