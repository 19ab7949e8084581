#include "os/helper.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

bool helper_spawn(const char *const *words, int third_fd, int fourth_fd, pid_t *pid, struct error *err)
{
    /* Out of the way of the first. */
    AUTO_CLOSE int fourth_copy = fcntl(fourth_fd, F_DUPFD_CLOEXEC, 5);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, third_fd, 3);
    posix_spawn_file_actions_adddup2(&actions, fourth_copy, 4);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);

    /* sigfillset would leave out the C library's own signals, and jobs would start with those ignored. */
    sigset_t every_signal;
    memset(&every_signal, 0xff, sizeof every_signal);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    int cause = posix_spawn(pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = cause;
    return !cause || error_errno(err, "cannot start %s", words[0]);
}
