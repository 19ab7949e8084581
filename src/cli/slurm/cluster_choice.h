/* cluster_choice.h: Slurm's --clusters, for commands that must not act on a cluster that was not meant. */
#pragma once

#include "client/client.h"

/* Opens the usual cluster, provided that `names` is NULL, "all", or a list that has its name. */
struct client *cluster_choice_open(const char *names, struct error *err);
