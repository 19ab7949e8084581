#include "web/monitor.h"

#include "client/client.h"
#include "os/files.h"
#include "os/spawn.h"
#include "web/address.h"
#include "web/http/server.h"
#include "web/worker.h"
#include "wire/api_tokens.h"
#include "wire/polled_link.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The token that the server prints must expire, because a server that is killed cannot revoke it. */
    FIRST_TOKEN_LIFE_S = 30 * 24 * 3600,
    /* Some workers that the HTTP process has dropped may still be waiting for the controller. */
    MAX_CHILDREN = 2 * WEB_MAX_WORKERS,
    REVOKE_TIMEOUT_S = 5,
};

struct monitor {
    const struct web_settings *settings;
    int http_fd, signal_fd;
    pid_t server;
    size_t children;
    bool is_child;
};

int monitor_request_worker(int monitor_fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    if (!polled_link_pass_descriptor(monitor_fd, (struct bytes){ "", 1 }, ends[1]))
        fd_close(&ends[0]);
    close(ends[1]);
    return ends[0];
}

static int receive_descriptor(int from)
{
    union {
        char bytes[CMSG_SPACE(sizeof(int))];
        struct cmsghdr header;
    } control = { 0 };
    struct iovec piece = { &(char){ 0 }, 1 };
    struct msghdr message = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
    };
    int fd = -1;
    if (recvmsg(from, &message, MSG_CMSG_CLOEXEC) > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

/* A child leaves the terminal's session, so that Ctrl-C reaches only the monitor, and so that no other
 * user's process has access to the terminal. */
static pid_t fork_child(struct monitor *monitor)
{
    pid_t child = fork();
    monitor->children += child > 0;
    if (child != 0)
        return child;
    monitor->is_child = true;
    fd_close(&monitor->http_fd);
    fd_close(&monitor->signal_fd);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!freopen("/dev/null", "r", stdin) || !freopen("/dev/null", "w", stdout) || chdir("/") < 0)
        _exit(EXIT_FAILURE);
    return 0;
}

/* Reaps the children that have ended. Returns false if the HTTP process was among them. */
static bool reap(struct monitor *monitor)
{
    bool http_lives = true;
    for (pid_t child; (child = waitpid(-1, NULL, WNOHANG)) > 0; monitor->children--)
        http_lives &= child != monitor->server;
    return http_lives;
}

static bool serve(struct monitor *monitor, struct error *err)
{
    while (!monitor->is_child) {
        struct pollfd sources[] = { { monitor->signal_fd, POLLIN }, { monitor->http_fd, POLLIN } };
        struct signalfd_siginfo signal;
        poll(sources, COUNT_OF(sources), -1);
        if (read(monitor->signal_fd, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD)
            break;
        if (!reap(monitor) || sources[1].revents & POLLHUP)
            return error_set(err, ERR_SYSTEM,
                             "the process that serves HTTP has ended; start the server again");
        AUTO_CLOSE int fd = sources[1].revents ? receive_descriptor(monitor->http_fd) : -1;
        if (fd >= 0 && monitor->children < MAX_CHILDREN && fork_child(monitor) == 0)
            worker_serve(monitor->settings, fd);
    }
    return true;
}

static int catch_signals(void)
{
    static const int caught[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction present;
        /* Under nohup, SIGHUP stays ignored. */
        if (caught[i] != SIGHUP || sigaction(SIGHUP, NULL, &present) < 0 || present.sa_handler != SIG_IGN)
            sigaddset(&signals, caught[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Forks the HTTP process. In the monitor, this function returns once the HTTP process is serving. In the
 * HTTP process, it returns when the serving is over. */
static bool start_http(struct monitor *monitor, struct web_address *address, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot make a socket");
    monitor->http_fd = ends[0];
    monitor->server = fork_child(monitor);
    if (monitor->is_child)
        http_server_run(monitor->settings, address, ends[1]);
    close(ends[1]);
    web_address_close(address);
    if (monitor->is_child)
        return true;
    if (monitor->server < 0 || read(monitor->http_fd, err, sizeof *err) != sizeof *err)
        return error_errno(err, "cannot start the process that serves HTTP");
    err->text[sizeof err->text - 1] = '\0';
    return err->code == ERR_NONE;
}

static bool find_cluster(struct web_settings *settings, struct arena *arena, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(settings->dir, err);
    AUTO_FREE char *dir = client ? realpath(client_dir(client), NULL) : NULL;
    settings->dir = arena_strdup(arena, dir);
    return dir || (client && error_errno(err, "cannot find %s", client_dir(client)));
}

/* Prints the server's address with a new token, and sets *token_id to that token's id. */
static bool announce(const struct web_settings *settings, const char *url, struct short_text *token_id,
                     struct error *err)
{
    if (settings->no_token)
        return dprintf(STDOUT_FILENO, "%s\n", url) > 0 || error_errno(err, "cannot print the address");
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = client_open(settings->dir, err);
    struct api_token_request request = { arena_printf(&arena, "rota web at %.150s", url),
                                         FIRST_TOKEN_LIFE_S };
    const struct api_token *token =
        client ? client_call(client, MSG_MAKE_API_TOKEN, &request, MSG_API_TOKEN, &arena, err) : NULL;
    if (!token)
        return false;
    *token_id = short_text_printf("%s", token->id);
    return dprintf(STDOUT_FILENO, "%s?token=%s\n", url, token->secret) > 0 ||
           error_errno(err, "cannot print the address");
}

static void revoke_token(const char *dir, const char *id)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    alarm(REVOKE_TIMEOUT_S);
    AUTO_CLIENT struct client *client = client_open(dir, &ignored);
    if (client)
        client_call(client, MSG_REVOKE_API_TOKEN, &(struct api_token_name){ id }, MSG_DONE, &arena, &ignored);
}

bool monitor_run(struct web_settings *settings, struct arena *arena, struct error *err)
{
    struct web_address address;
    if (!find_cluster(settings, arena, err) || !web_address_open(settings, arena, &address, err))
        return false;
    struct monitor monitor = { settings, -1, catch_signals() };
    struct short_text token_id = { 0 };
    bool served =
        start_http(&monitor, &address, err) &&
        (monitor.is_child || (announce(settings, address.url, &token_id, err) && serve(&monitor, err)));
    if (monitor.is_child)
        return true;
    if (*token_id.text)
        revoke_token(settings->dir, token_id.text);
    /* The HTTP process ends when its socket to the monitor closes. The port is free only after that
     * process has ended. */
    fd_close(&monitor.http_fd);
    if (monitor.server > 0)
        spawn_await(monitor.server, SPAWN_NO_TIMEOUT, NULL);
    return served;
}
