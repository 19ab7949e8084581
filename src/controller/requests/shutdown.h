/* shutdown.h: `rota down`: starting no more jobs, and stopping the controller once none runs. */
#pragma once

#include "controller/loop/peer.h"

void shutdown_open(struct controller *controller);
void shutdown_close(struct controller *controller);
void shutdown_handle(struct peer *peer, const struct message *message);
/* Call this once in each pass of the loop. When no job runs any more, it answers the request and stops the
 * loop. */
void shutdown_follow(struct controller *controller);
bool shutdown_is_requested(const struct controller *controller);
/* Keeps a core that has been loaded again from starting jobs, if a shutdown has been requested. */
void shutdown_halt_core(struct controller *controller);
