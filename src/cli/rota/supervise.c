/* rota supervise: does what `rota up` does, and then stays in the foreground, as systemd and containers
 * require. */
#include "base/text.h"
#include "cli/rota/daemons.h"
#include "cli/rota/rota.h"
#include "cluster/cluster_dir.h"
#include "cluster/nest_dir.h"
#include "os/daemon.h"
#include "os/files.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    CHECK_INTERVAL_S = 1,
    RETRY_AFTER_S = 10,
};

struct request {
    const char *dir;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
};

/* Follows the protocol of sd_notify(3). A leading '@' stands for the abstract namespace. */
static void tell_systemd_ready(const char *path)
{
    static const char ready[] = "READY=1";
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    size_t length = strnlen(path, sizeof address.sun_path);
    memcpy(address.sun_path, path, length);
    if (*path == '@')
        address.sun_path[0] = '\0';
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
}

static bool start_daemons(const struct invocation *cmd, const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    int status = rota_up(&(struct invocation){ cmd->name, { (const char *[]){ "--dir", dir }, 2 }, &arena });
    fflush(stdout);
    return status == 0;
}

/* Jobs keep running under their shepherds. */
static bool stop_daemons(const struct invocation *cmd, const char *dir)
{
    AUTO_CLOSE int lock = daemons_lock(dir);
    struct error err;
    pid_t pid;
    if (daemon_is_running(cluster_controller_pid_path(cmd->arena, dir), &pid) && pid > 0)
        kill(pid, SIGTERM);
    if (daemons_stop(cmd->arena, dir, &err))
        return true;
    command_fail(cmd, VERB_FAILED, "%s", err.text);
    return false;
}

enum daemons_state {
    ALL_RUN,
    SOME_ENDED,
    BROUGHT_DOWN, /* Only `rota down` removes the pid files. */
};

static enum daemons_state check_daemons(const struct invocation *cmd, const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int lock = daemons_lock(dir);
    string_vector paths = daemons_pid_paths(&arena, dir);
    enum daemons_state state = paths.count ? ALL_RUN : BROUGHT_DOWN;
    vector_each (path, &paths) {
        if (daemon_is_running(*path, NULL))
            continue;
        command_note(cmd, "the daemon of %s has ended; the log beside that file may say why", *path);
        /* The pid file is removed, because otherwise an agent that is no longer wanted, and so is not
         * started again, would count as missing for ever. */
        remove(*path);
        state = SOME_ENDED;
    }
    return state;
}

static int supervise_daemons(const struct invocation *cmd, const char *dir, const sigset_t *stop_signals)
{
    for (bool healthy = true;;) {
        if (sigtimedwait(stop_signals, NULL,
                         &(struct timespec){ healthy ? CHECK_INTERVAL_S : RETRY_AFTER_S }) > 0)
            return !stop_daemons(cmd, dir);
        enum daemons_state state = healthy ? check_daemons(cmd, dir) : SOME_ENDED;
        if (state == BROUGHT_DOWN)
            return 0;
        healthy = state == ALL_RUN || start_daemons(cmd, dir);
    }
}

int rota_supervise(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Run the daemons as last set up, and restart any that ends. SIGTERM stops them, and jobs run on.",
        OPTION_TABLE(options),
    };
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    const char *dir = text_or(request.dir, cluster_dir_default(cmd->arena));
    if (nest_dir_is_nest(dir))
        return command_fail(cmd, VERB_FAILED, "%s", nest_dir_advice(cmd->arena, dir));
    const char *notify_socket = arena_strdup(cmd->arena, getenv("NOTIFY_SOCKET"));
    unsetenv("NOTIFY_SOCKET");

    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    sigprocmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGCHLD, SIG_IGN); /* Locks show which daemons are alive, so no child needs waiting for. */

    /* Daemons that run already are restarted, because they may be of an earlier release, or in the cgroup
     * of someone's login. */
    if (!stop_daemons(cmd, dir) || !start_daemons(cmd, dir))
        return 1;
    if (notify_socket)
        tell_systemd_ready(notify_socket);
    return supervise_daemons(cmd, dir, &stop_signals);
}
