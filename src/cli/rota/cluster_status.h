/* cluster_status.h: what `rota status` and `rota doctor` ask the daemons, on any host and during a takeover.
 */
#pragma once

#include "client/client.h"
#include "wire/trust_messages.h"

struct cluster_status {
    const char *dir;
    /* What the daemon that passes this host's commands on says of itself. NULL on the leader's host. */
    const struct agent_status *proxy;
    /* Why this host's own controller was bypassed, and the cure. NULL unless the agent stood in for it. */
    const char *bypass_reason, *bypass_cure;
    const struct status_reply *controller;
    const struct cluster_page *cluster;
};

/* A NULL `dir` finds the cluster as commands do. On failure, `status` still holds what was learned. */
bool cluster_status_fetch(const char *dir, struct arena *arena, struct cluster_status *status,
                          struct error *err);
