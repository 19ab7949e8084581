/* program.h: finding rota's own programs. Their paths are derived from the running program's, so the
 * installed tree can be moved. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Says that this code is a shared library in another's program, and where the library's file is. Call this
 * once, while the library is being loaded. */
void program_become_library(const char *path);
/* A library must not print, or change anything that the threads of its caller share. */
bool program_is_library(void);
uint32_t program_umask(void);

/* Returns the folder that holds rota, sbatch and the other commands. */
const char *program_commands_folder(struct arena *arena);
/* Returns the path of a program that users do not run themselves, such as "rota-agent". */
const char *program_helper_path(struct arena *arena, const char *name);
