/* cluster_status.h: fetches the cluster's status for `rota status` and `rota doctor`, on any host and
 * during a takeover. */
#pragma once

#include "client/client.h"
#include "wire/trust_messages.h"

struct cluster_status {
    const char *dir;
    /* The status of the agent or standby that passes this host's commands on. NULL on the leader's host. */
    const struct agent_status *proxy;
    /* Why this host's own controller was bypassed, and the cure. Both are NULL unless the agent passed the
     * requests on in that controller's place. */
    const char *bypass_reason, *bypass_cure;
    const struct status_reply *controller;
    const struct cluster_page *cluster;
};

/* If `dir` is NULL, the cluster is looked for in the default places. After a failure, `status` still holds
 * what was learned. */
bool cluster_status_fetch(const char *dir, struct arena *arena, struct cluster_status *status,
                          struct error *err);
