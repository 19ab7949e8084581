/* spawn.h: starting a program with none of its starter's signals blocked. */
#pragma once

#include <spawn.h>

/* As posix_spawnp, and gives 0 or the cause as it does. `actions` may be NULL. Among the POSIX_SPAWN_
 * `flags`, SETSIGDEF is for every signal. */
int spawn_unblocked(pid_t *pid, const char *const *words, const char *const *environment,
                    const posix_spawn_file_actions_t *actions, short flags);
