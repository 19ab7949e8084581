/* other_host.h: reaches a cluster whose folder is on a shared disk, and whose controller is on another host.
 */
#pragma once

#include "client/cluster_link.h"

/* Connects the link through rota-bridge. `host` is the host that has claimed the link's folder. */
enum dial_result other_host_dial(struct cluster_link *link, const char *host, struct error *err);
