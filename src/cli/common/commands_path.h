/* commands_path.h: lets the programs that a command starts find rota's commands, and not those of another
 * scheduler. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Puts the folder of rota's commands first on this process's PATH, unless the folder is first already. */
void commands_path_put_first(struct arena *arena);
/* Whether the path leads to a program that is not one of rota's, from this installation or any other. */
bool commands_path_is_foreign(const char *path);
