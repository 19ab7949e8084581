/* rota.h: rota's own verbs. */
#pragma once

#include "cli/command.h"

int rota_main(struct invocation *run);
