/* helper.h: starting one of rota's own programs apart from its starter. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* It gets a session of its own, default signals, this process's stderr, /dev/null for its other streams, and
 * the two descriptors as 3 and 4. `words` starts with its path and ends with NULL. */
bool helper_spawn(const char *const *words, int third_fd, int fourth_fd, pid_t *pid, struct error *err);
