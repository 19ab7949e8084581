/* pools.h: carrying out what the core decides for pools of nodes, and the requests about pools. */
#pragma once

#include "controller/loop/peer.h"

void pools_follow(struct controller *controller); /* Call this once in each pass of the loop. */
/* Whether a controller that is going down should wait, so that it can first give back more machines. */
bool pools_delay_shutdown(struct controller *controller);
void pools_close(struct controller *controller); /* Providers that have been started are left to run on. */
void pools_handle_list(struct peer *peer, const struct message *message);
void pools_handle_change(struct peer *peer, const struct message *message);
