/* rota-forward, the program behind `rota forward`. It listens on loopback, and carries the user's connections
 * through one `rota connect` to a port of the job's node. */
#include "base/text.h"
#include "cli/rota/access/forward/peer_owner.h"
#include "cli/rota/access/job_entry.h"
#include "cli/rota/nest/child_processes.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/tcp_socket.h"
#include "wire/tunnel.h"

#include <event2/event.h>
#include <event2/listener.h>
#include <signal.h>
#include <unistd.h>

enum {
    CONNECT_EXIT_TIMEOUT_MS = 10 * 1000
};

struct request {
    const char *node, *local_port;
};

struct forward {
    const struct invocation *cmd;
    const char *job;
    uint16_t port;
    struct event_base *base;
    struct evconnlistener *listener;
    struct tunnel *tunnel;
    bool is_ready, is_garbled, has_warned;
};

static const struct option_def options[] = {
    JOB_ENTRY_NODE_OPTION(node),
    { .name = "local-port",
      .letter = 'l',
      .arg = "PORT",
      OPTION_SETS(request, local_port),
      .help = "listen on this port; by default on the job's port, or on any free one if that is taken" },
};

static int listen_on(uint16_t port, struct error *err)
{
    struct endpoint loopback = { .v4 = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } } };
    return tcp_listen(&loopback, err);
}

/* On a login node every user can reach loopback, and a notebook runs code as the job's owner. */
static void on_connection(struct evconnlistener *listener, int fd, struct sockaddr *peer, int size,
                          void *context)
{
    (void)listener, (void)size;
    struct forward *forward = context;
    struct maybe owner = peer_owner(endpoint_of(peer), tcp_own_end(fd));
    if (owner.set && (owner.value == getuid() || owner.value == 0)) {
        tcp_tune(fd);
        tunnel_add(forward->tunnel, fd);
        return;
    }
    close(fd);
    if (owner.set && !forward->has_warned)
        command_warn(forward->cmd, "another user tried to connect, and was turned away");
    forward->has_warned |= owner.set;
}

static void on_ready(void *context)
{
    struct forward *forward = context;
    struct endpoint own = tcp_own_end(evconnlistener_get_fd(forward->listener));
    forward->is_ready = true;
    evconnlistener_enable(forward->listener);
    printf("http://%s/ leads to port %u of job %s. Ctrl-C stops forwarding.\n", endpoint_address(&own).text,
           forward->port, forward->job);
    fflush(stdout);
}

static void on_end(void *context, bool is_garbled)
{
    struct forward *forward = context;
    forward->is_garbled = is_garbled;
    event_base_loopbreak(forward->base);
}

/* Takes `listener_fd`. */
static void serve(struct forward *forward, int listener_fd, int stream_fd)
{
    forward->base = event_base_new();
    forward->listener =
        evconnlistener_new(forward->base, on_connection, forward,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED, 0, listener_fd);
    forward->tunnel =
        tunnel_open(forward->base, stream_fd, stream_fd,
                    (struct tunnel_handlers){ forward, .on_ready = on_ready, .on_end = on_end });
    event_base_dispatch(forward->base);
    tunnel_close(forward->tunnel);
    evconnlistener_free(forward->listener);
    event_base_free(forward->base);
}

/* Starts `rota connect` on the other end of *stream_fd. When this process ends, however it ends, that command
 * reads the end of its input, and so the step ends too. */
static pid_t start_connect(const struct forward *forward, const char *node, int *stream_fd, struct error *err)
{
    struct arena *arena = forward->cmd->arena;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "cannot make a pair of sockets");
        return -1;
    }
    const char *words[] = { arena_printf(arena, "%s/rota", program_commands_folder(arena)),
                            "connect",
                            arena_printf(arena, "--port=%u", forward->port),
                            forward->job,
                            node ? arena_printf(arena, "--node=%s", node) : NULL,
                            NULL };
    pid_t pid = spawn(&(struct spawn){ words, SPAWN_FDS(ends[1], ends[1], SPAWN_INHERIT) }, err);
    close(ends[1]);
    *stream_fd = ends[0];
    return pid;
}

static int run_forward(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Bring a port of one of your running jobs to this machine's loopback, for your own use.",
        OPTION_TABLE(options), "JOB PORT"
    };
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (cmd->words.count != 2)
        return command_fail(cmd, VERB_MISUSED, "name a job and a port, as in `rota forward 12 8888`");
    struct error err;
    struct forward forward = { cmd, cmd->words.items[0] };
    uint16_t local_port;
    if (!job_entry_parse_port(cmd->words.items[1], &forward.port, &err) ||
        !job_entry_parse_port(text_or(request.local_port, cmd->words.items[1]), &local_port, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    int listener_fd = listen_on(local_port, &err);
    if (listener_fd < 0 && (request.local_port || (listener_fd = listen_on(0, &err)) < 0))
        return command_fail(cmd, VERB_FAILED, "%s; choose another --local-port", err.text);

    int stream_fd = -1;
    pid_t connect = start_connect(&forward, request.node, &stream_fd, &err);
    if (connect < 0)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    serve(&forward, listener_fd, stream_fd);
    close(stream_fd);
    children_await_end(&connect, CONNECT_EXIT_TIMEOUT_MS);
    if (forward.is_garbled)
        return command_fail(cmd, VERB_FAILED,
                            "other text got into the connection; keep your shell's start-up files on the "
                            "login node from printing when there is no terminal");
    /* If the tunnel never opened, `rota connect` has said why. */
    return forward.is_ready ? command_fail(cmd, VERB_FAILED,
                                           "job %s has ended, or the connection to it was lost", forward.job)
                            : VERB_FAILED;
}

int main(int count, char **words)
{
    AUTO_ARENA struct arena arena = { 0 };
    signal(SIGPIPE, SIG_IGN);
    string_vector rest = { .items = (const char **)words + 1, .count = (size_t)MAX(count - 1, 0) };
    return run_forward(&(struct invocation){ "rota forward", rest, &arena });
}
