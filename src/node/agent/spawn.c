#include "node/agent/spawn.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns an errno. The agent's pid file and event loop hold the low descriptors, so neither `agent_fd` nor
 * `record_fd` is in the other's way. */
static int spawn(const char *const *words, int agent_fd, int record_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, agent_fd, SHEPHERD_AGENT_FD);
    posix_spawn_file_actions_adddup2(&actions, record_fd, SHEPHERD_RECORD_FD);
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
    return cause;
}

int spawn_shepherd(const char *program, const struct spool *spool, const char *record_name, pid_t *pid,
                   struct error *err)
{
    AUTO_CLOSE int record_fd = spool_record_open(spool, record_name, err);
    int ends[2];
    if (record_fd < 0)
        return -1;
    if (!spool_record_lock(record_fd) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "cannot prepare for a shepherd in %s", spool->path);
        return -1;
    }
    const char *words[] = { program, spool->cluster_dir, spool->node, record_name, NULL };
    int cause = spawn(words, ends[1], record_fd, pid);
    fd_close(&ends[1]);
    if (cause) {
        errno = cause;
        error_fill_errno(err, "cannot start %s", program);
        fd_close(&ends[0]);
    }
    return ends[0];
}
