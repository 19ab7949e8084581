/* container_guard.h: keeps a node that knows no containers from running a container's program outside it.
 *
 * A container is asked for in variables, which the previous release ignores. So such a node is given a
 * command that only fails. */
#pragma once

#include "model/step_launch.h"

/* The script that such a node gets in place of one that asks for a container. */
#define CONTAINER_GUARD_SCRIPT                                                                               \
    "#!/bin/sh\necho \"slurmstepd: error: cannot start the container: rota on $SLURMD_NODENAME is too old; " \
    "upgrade it, or exclude that node\" >&2; exit 1\n"

/* Returns the launch to send. If it asks for a container, each command follows words that run the script
 * above. srun cannot choose by node, because a job keeps its shepherd when its node is upgraded. */
struct step_launch container_guard_add(struct arena *arena, const struct step_launch *launch);
/* Returns the command without those words, if it has them. */
string_vector container_guard_remove(string_vector words);
