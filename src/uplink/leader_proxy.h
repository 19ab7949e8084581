/* leader_proxy.h: the command proxy of an agent that shares its host with one of several controllers.
 * cluster/leader_mark.h says why such an agent needs a proxy. */
#pragma once

#include "uplink/command_proxy.h"

/* Call this at each welcome that comes over the network. It opens *proxy, unless an agent of this folder is
 * serving commands already. */
void leader_proxy_follow(struct command_proxy **proxy, struct event_base *base, const struct uplink *uplink,
                         const char *dir, uint64_t epoch);
