/* own_host.h: keeps jobs off the controller's host while there is a pool of pilots, because that host is then
 * some centre's login node. */
#pragma once

#include "core/lifecycle/state.h"

/* Drains or resumes the host, if it is the controller's own and no NodeName line declares it. */
void own_host_follow_pools(struct core *core, struct host *host);
