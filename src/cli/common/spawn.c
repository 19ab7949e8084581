#include "cli/common/spawn.h"

#include <signal.h>

int spawn_unblocked(pid_t *pid, const char *const *words, const char *const *environment,
                    const posix_spawn_file_actions_t *actions, short flags)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
    int cause =
        posix_spawnp(pid, words[0], actions, &attributes, (char *const *)words, (char *const *)environment);
    posix_spawnattr_destroy(&attributes);
    return cause;
}
