/* desktop.h: lets a desktop use a cluster elsewhere. With ROTA_HOST=ssh://user@login, each command is run
 * on that machine, through the user's own ssh. */
#pragma once

#include "cli/common/command.h"

/* Runs the command here or on ROTA_HOST, whichever applies, and returns its exit status. */
int desktop_route(struct invocation *cmd, int (*command)(struct invocation *cmd));
/* Whether desktop_route would do nothing but call the command. */
bool desktop_route_is_direct(const struct invocation *cmd);
