/* maintenance_commands.h: the commands that look after the controller and its store. */
#pragma once

#include "cli/common/command.h"

int rota_backup(struct invocation *cmd);
int rota_restore(struct invocation *cmd);
