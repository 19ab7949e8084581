/* root_paths.h: says whether root can rely on where a path leads. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Whether only root can change which file the path leads to. A path through a link never passes. */
bool root_controls_path(struct arena *arena, const char *path);
