/* pools.h: running the core's pool actions for the pools of nodes. */
#pragma once

#include "controller/loop/peer.h"

void pools_follow(struct controller *controller); /* Once in each pass of the loop. */
/* Whether a controller that is going down should first give back more machines. */
bool pools_delay_shutdown(struct controller *controller);
void pools_close(struct controller *controller); /* After the commits. Calls under way run on. */
void pools_handle_list(struct peer *peer, const struct message *message);
void pools_handle_change(struct peer *peer, const struct message *message);
