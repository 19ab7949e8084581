/* captured.h: capturing the output of a program in a file in memory, up to a limit. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

int captured_open(void); /* Returns the descriptor of a new file in memory, or -1. */
/* Stops the file from growing once it has reached `max_bytes`. Call this often while the program runs. */
void captured_limit(int fd, size_t max_bytes);
/* Returns up to `max_bytes` from the start of the file, without trailing newlines. The file cannot grow
 * afterwards. */
const char *captured_read(struct arena *arena, int fd, size_t max_bytes);
/* As spawn_await, and meanwhile applies captured_limit to the program's two files, which may be the same. */
bool captured_await(pid_t pid, int64_t timeout_ms, const int fds[2], size_t max_bytes, int *status);
