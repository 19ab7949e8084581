#include "node/agent/relay_launcher.h"

#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/relay_start.h"

#include <signal.h>
#include <sys/socket.h>

enum {
    EXIT_TIMEOUT_MS = 1000
};

static bool make_pair(int ends[2], struct error *err)
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
           error_errno(err, "cannot prepare for a relay");
}

static bool start_server(struct relay_launcher *launcher, const char *node, struct error *err)
{
    int ends[2];
    polled_link_close(&launcher->server);
    if (!make_pair(ends, err))
        return false;
    AUTO_ARENA struct arena arena = { 0 };
    const char *words[] = { program_helper_path(&arena, RELAY_PROGRAM), node,
                            launcher->expects_tls ? RELAY_SERVE_TLS : RELAY_SERVE, NULL };
    launcher->pid =
        spawn(&(struct spawn){ words, SPAWN_FDS(SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_INHERIT, ends[1]),
                               .group = SPAWN_NEW_SESSION },
              err);
    fd_close(&ends[1]);
    launcher->server = (struct polled_link){ .fd = ends[0] };
    if (launcher->pid < 0)
        polled_link_close(&launcher->server);
    return launcher->pid > 0;
}

/* The server gets only a socket on which the real setup waits. */
static bool ask_server(struct relay_launcher *launcher, int setup_fd)
{
    kill(launcher->pid, SIGCONT); /* A stopped server would make every step on the node wait without end. */
    /* A writable link has room for a whole request. */
    return poll(&(struct pollfd){ launcher->server.fd, POLLOUT, 0 }, 1, 0) > 0 &&
           polled_link_send_with_descriptor(&launcher->server, MSG_RELAY_SETUP, &(struct relay_setup){ 0 },
                                            setup_fd);
}

/* The server never writes, so its link is readable only if the server has ended. */
static bool server_runs(const struct relay_launcher *launcher)
{
    return launcher->server.fd >= 0 && poll(&(struct pollfd){ launcher->server.fd, POLLIN, 0 }, 1, 0) == 0;
}

bool relay_launcher_start(struct relay_launcher *launcher, const struct relay_setup *setup, int parent_fd,
                          struct error *err)
{
    int ends[2];
    if ((!server_runs(launcher) && !start_server(launcher, setup->node, err)) || !make_pair(ends, err))
        return false;
    struct polled_link to_relay = { .fd = ends[0] };
    bool is_asked = polled_link_send_with_descriptor(&to_relay, MSG_RELAY_SETUP, setup, parent_fd) &&
                    ask_server(launcher, ends[1]);
    polled_link_close(&to_relay);
    fd_close(&ends[1]);
    return is_asked || error_set(err, ERR_BUSY, "too many relays are waiting to start");
}

void relay_launcher_close(struct relay_launcher *launcher)
{
    /* The agent cannot remove a cgroup that holds the server, so it waits for the server to end. */
    if (server_runs(launcher)) {
        kill(launcher->pid, SIGKILL);
        spawn_await(launcher->pid, EXIT_TIMEOUT_MS, NULL);
    }
    polled_link_close(&launcher->server);
}
