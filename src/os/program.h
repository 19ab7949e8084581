/* program.h: finding rota's own programs. Their paths are derived from the running program's, so the
 * installed tree can be moved. */
#pragma once

#include "base/arena.h"

/* Returns the folder that holds rota, sbatch and the other commands. */
const char *program_commands_folder(struct arena *arena);
/* Returns the path of a program that users do not run themselves, such as "rota-agent". */
const char *program_helper_path(struct arena *arena, const char *name);
