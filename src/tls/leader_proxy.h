/* leader_proxy.h: the desk of an agent beside one of several controllers. wire/leader_mark.h says why. */
#pragma once

#include "tls/desk.h"

/* Call it at each welcome over the network. It opens *desk unless an agent of this folder serves already. */
void leader_proxy_follow(struct desk **desk, struct event_base *base, const struct uplink *uplink,
                         const char *dir, uint64_t epoch);
