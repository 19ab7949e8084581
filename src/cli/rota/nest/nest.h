/* nest.h: `rota nest` runs a private cluster inside an allocation of another scheduler. */
#pragma once

#include "cli/common/command.h"

int rota_nest(struct invocation *cmd);
/* Returns the folder of the nest for which the command may have to start a controller, or NULL. */
const char *nest_needing_controller(const struct invocation *cmd);
/* Runs any command. If the command queries jobs, and ROTA_DIR holds a nest that has ended, a controller
 * with no nodes is started for as long as the command runs. */
int nest_run_with_controller(struct invocation *cmd, int (*command)(struct invocation *cmd));
