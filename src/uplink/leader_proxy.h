/* leader_proxy.h: the proxy of an agent beside one of several controllers. cluster/leader_mark.h says why. */
#pragma once

#include "uplink/command_proxy.h"

/* Call it at each welcome over the network. It opens *proxy unless an agent of this folder serves already. */
void leader_proxy_follow(struct command_proxy **proxy, struct event_base *base, const struct uplink *uplink,
                         const char *dir, uint64_t epoch);
