/* cluster_claim.h: a cluster's folder belongs to one controller, or to the agent of one joined node.
 *
 * On a network file system, locks may not reach other hosts and sockets may not work, so there the folder
 * also names its host, and local/ links to that host's own disk. */
#pragma once

#include "base/error.h"

/* Makes the folder this process's own, and gives it a place for sockets on this machine's disk. */
bool cluster_claim(const char *dir, const char *pid_path, bool *networked, struct error *err);
/* Marks it as shut down in good order. */
void cluster_release(const char *dir);
