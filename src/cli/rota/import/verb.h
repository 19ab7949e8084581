/* verb.h: `rota import slurm` copies a Slurm cluster's accounts, reservations and history into the running
 * cluster. */
#pragma once

#include "cli/common/verb.h"

int rota_import(struct invocation *cmd);
