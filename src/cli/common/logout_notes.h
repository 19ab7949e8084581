/* logout_notes.h: prints the warnings of `rota doctor` about logging out. The commands that start an agent
 * print them too. */
#pragma once

#include "base/arena.h"

/* Prints on stderr what a logout would do to the node's jobs, and how to prevent it. Prints nothing if the
 * node has no such note. */
void logout_notes_print(struct arena *arena, const char *dir, const char *node_name);
