/* rota-shepherd: follows one run at a time for its agent, and goes on without the agent if it must. */
#include "node/shepherd/ward.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/channel.h"
#include "wire/unix_socket.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    REDIAL_MS = 100,
    LONGEST_WAIT_MS = 3600 * 1000,
};

struct shepherd {
    struct spool spool;
    struct ward *ward;
    struct channel agent;
    int64_t redial_at_ms;
    int child_fd; /* Readable when a child has ended. */
};

/* Only SIGKILL ends a shepherd early, since its job would be left with nobody to stop it. */
static int watch_children(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void read_messages(struct shepherd *shepherd)
{
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        struct error err;
        if (!channel_receive(&shepherd->agent, 0, &arena, &message, &err)) {
            if (err.code != ERR_TIMEOUT)
                channel_close(&shepherd->agent);
            else if (!shepherd->agent.input.size)
                buffer_free(&shepherd->agent.input); /* A launch can be megabytes. */
            return;
        }
        ward_handle(shepherd->ward, &message);
    }
}

static void redial(struct shepherd *shepherd)
{
    struct error ignored;
    if (clock_steady_ms() < shepherd->redial_at_ms)
        return;
    shepherd->agent.fd = unix_socket_connect(shepherd->spool.socket_path, &ignored);
    shepherd->redial_at_ms = clock_steady_ms() + REDIAL_MS;
}

static void await_events(struct shepherd *shepherd)
{
    int64_t now_ms = clock_steady_ms();
    int64_t until_ms = maybe_or(ward_next_ms(shepherd->ward), INT64_MAX);
    if (shepherd->agent.fd < 0)
        until_ms = MIN(until_ms, shepherd->redial_at_ms);
    struct pollfd watched[] = { { shepherd->child_fd, POLLIN, 0 }, { shepherd->agent.fd, POLLIN, 0 } };
    poll(watched, COUNT_OF(watched), (int)MAX(MIN(until_ms - now_ms, LONGEST_WAIT_MS), 0));

    struct signalfd_siginfo ended;
    if (watched[0].revents && read(shepherd->child_fd, &ended, sizeof ended) < 0)
        return;
    if (watched[1].revents)
        read_messages(shepherd);
}

static void serve(struct shepherd *shepherd)
{
    while (shepherd->agent.fd >= 0 || ward_has_run(shepherd->ward)) {
        if (shepherd->agent.fd < 0)
            redial(shepherd);
        await_events(shepherd);
        const struct run_progress *end = ward_advance(shepherd->ward);
        struct error ignored; /* The next agent reads it from the spool. */
        if (end && shepherd->agent.fd >= 0)
            channel_send(&shepherd->agent, MSG_RUN_PROGRESS, end, &ignored);
    }
}

int main(int count, char **words)
{
    if (count != 4) {
        log_error("rota-shepherd is for rota's agent to run; start a cluster with `rota up`");
        return EXIT_FAILURE;
    }
    closefrom(SHEPHERD_RECORD_FD + 1);
    AUTO_ARENA struct arena arena = { 0 };
    struct shepherd shepherd = {
        .spool = spool_locate(&arena, words[1], words[2]),
        .agent = { .fd = SHEPHERD_AGENT_FD },
        .child_fd = watch_children(),
    };
    struct error err;
    if (shepherd.child_fd < 0)
        error_fill_errno(&err, "cannot watch for children");
    else
        shepherd.ward = ward_new(&shepherd.spool, words[3], &err);
    if (!shepherd.ward) {
        log_error("%s", err.text);
        return EXIT_FAILURE;
    }
    serve(&shepherd);
    ward_free(shepherd.ward);
    return EXIT_SUCCESS;
}
