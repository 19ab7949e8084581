/* pool.h: rota pool. */
#pragma once

#include "cli/command.h"

int rota_pool(struct invocation *run);
