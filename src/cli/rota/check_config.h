/* check_config.h: `rota check --config` says what a configuration would do, and starts nothing. */
#pragma once

#include "cli/common/command.h"

/* Prints the report, and returns whether the file passes. With `strict`, a difference from Slurm fails it. */
bool check_config(const struct invocation *cmd, const char *path, bool strict);
