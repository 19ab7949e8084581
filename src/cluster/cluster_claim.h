/* cluster_claim.h: a cluster's folder belongs to one controller, or to the agent of one joined node.
 *
 * On a network file system, locks may not reach other hosts and sockets may not work, so there the folder
 * also names its host, and local/ links to that host's own disk. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Makes the folder this process's own, and gives it a place for sockets on this machine's disk. */
bool cluster_claim(const char *dir, const char *pid_path, bool *networked, struct error *err);
/* Returns the host that has claimed the folder, or NULL if that is this host or none. */
const char *cluster_other_host(struct arena *arena, const char *dir);
/* Returns the folder of the key and the addresses with which the owner's commands on other hosts reach the
 * controller. */
const char *cluster_bridge_dir(struct arena *arena, const char *dir);
/* Marks it as shut down in good order. */
void cluster_release(const char *dir);
