/* logout_notes.h: the part of `rota doctor` that is also printed when an agent is started. */
#pragma once

#include "base/arena.h"

/* Tells stderr what a logout would do to the node's jobs, with the cure. Silent if there is nothing to tell.
 */
void logout_notes_print(struct arena *arena, const char *dir, const char *node_name);
