#include "node/site_script.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t site_script_start(const struct site_script *script, const char **environment, struct error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t pid;
    const char *words[] = { script->path, NULL };
    errno = posix_spawn(&pid, script->path, &actions, &attributes, (char *const *)words,
                        (char *const *)environment);
    if (errno) {
        error_fill_errno(err, "%s cannot be run", script->path);
        pid = -1;
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

bool site_script_judge(const struct site_script *script, int wait_status, bool was_late, struct error *err)
{
    if (was_late)
        return error_set(err, ERR_TIMEOUT, "%s did not finish within %u s", script->path, script->timeout_s);
    if (WIFSIGNALED(wait_status))
        return error_set(err, ERR_HOOK, "%s was killed by signal %d", script->path, WTERMSIG(wait_status));
    return !WEXITSTATUS(wait_status) ||
           error_set(err, ERR_HOOK, "%s exited with status %d", script->path, WEXITSTATUS(wait_status));
}
