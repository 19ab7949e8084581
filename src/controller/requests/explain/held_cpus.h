/* held_cpus.h: which CPUs jobs hold. The controller only counts CPUs, so it asks the nodes, each of them
 * once. */
#pragma once

#include "controller/loop/peer.h"

void held_cpus_handle(struct peer *peer, const struct message *message);
