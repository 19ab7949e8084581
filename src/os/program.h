/* program.h: where rota's programs are. They are found from the running one, so the tree can be moved. */
#pragma once

#include "base/arena.h"

/* The folder that holds rota, sbatch and the other commands. */
const char *program_commands_folder(struct arena *arena);
/* The path of a program that users do not run themselves, such as "rota-agent". */
const char *program_helper_path(struct arena *arena, const char *name);
