/* desktop.h: with ROTA_HOST=ssh://user@login, a command is run on that machine, through the user's own ssh.
 */
#pragma once

#include "cli/common/command.h"

/* Runs the command wherever it belongs, and gives its status. */
int desktop_route(struct invocation *cmd, int (*command)(struct invocation *cmd));
