/* cluster_choice.h: implements Slurm's --clusters option, which keeps a command from acting on a cluster that
 * the user did not mean. */
#pragma once

#include "client/client.h"

/* Connects to the default cluster. Fails unless `names` is NULL, is "all", or is a list that includes the
 * cluster's name. */
struct client *cluster_choice_open(const char *names, struct error *err);
