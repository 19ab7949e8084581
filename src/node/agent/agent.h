/* agent.h: a node's daemon. It keeps a link to the controller, and speaks there for the node's runs. */
#pragma once

#include "base/error.h"

/* Serves until it is told to quit, and leaves jobs running. `dir` is absolute. The first welcome is reported
 * on *ready_fd, as in os/daemon.h; a failure is left for the caller to report. */
bool agent_serve(const char *dir, const char *node, int *ready_fd, struct error *err);
