/* captured.h: running a site's program, with what it writes kept in memory, up to a limit. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <sys/types.h>

/* A file that cannot grow beyond that size, or -1. */
int captured_open(size_t most_bytes);
/* What was written to it, without the last newlines. */
const char *captured_read(struct arena *arena, int fd);
/* The program gets a session of its own, default signals, and those as its standard streams. `words` starts
 * with its path, and both lists end with NULL. Sets errno if it fails. */
bool captured_spawn(const char *const *words, const char *const *environment, const int streams[3],
                    pid_t *pid);
