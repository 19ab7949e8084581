/* nest.h: rota nest, a private cluster inside another scheduler's allocation. */
#pragma once

#include "cli/common/command.h"

int rota_nest(struct invocation *cmd);
/* Runs a command that looks at jobs. If ROTA_DIR holds a nest that has ended, that gets a controller with no
 * nodes meanwhile. */
int nest_run_with_controller(struct invocation *cmd, int (*command)(struct invocation *cmd));
