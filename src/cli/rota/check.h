/* check.h: `rota check`, which reads scripts as submitting them would, and needs no cluster. */
#pragma once

#include "cli/common/command.h"

int rota_check(struct invocation *cmd);
