/* rota-shepherd follows one run at a time for its agent, and goes on with the run if the agent dies. */
#include "node/exec/child.h"
#include "node/shepherd/job_shepherd.h"
#include "os/clock.h"
#include "os/inherited_fds.h"
#include "os/log.h"
#include "wire/unix_socket.h"

#include <unistd.h>

enum {
    REDIAL_MS = 100
};

struct shepherd {
    struct spool spool;
    struct job_shepherd *job_shepherd;
    struct polled_link agent;
    int64_t redial_at_ms;
    pollfd_vector watched;
};

static void read_messages(struct shepherd *shepherd)
{
    polled_link_flush(&shepherd->agent);
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        if (polled_link_receive(&shepherd->agent, &arena, &message, &(struct error){ 0 }) !=
            POLLED_LINK_MESSAGE)
            return;
        job_shepherd_handle(shepherd->job_shepherd, &message);
    }
}

static void redial(struct shepherd *shepherd)
{
    if (clock_steady_ms() < shepherd->redial_at_ms)
        return;
    shepherd->agent.fd = unix_socket_connect(shepherd->spool.socket_path, &(struct error){ 0 });
    shepherd->redial_at_ms = clock_steady_ms() + REDIAL_MS;
    job_shepherd_greet(shepherd->job_shepherd);
}

static void await_events(struct shepherd *shepherd, struct maybe until_ms)
{
    pollfd_vector *watched = &shepherd->watched;
    if (shepherd->agent.fd < 0)
        until_ms = maybe_min(until_ms, maybe_of(shepherd->redial_at_ms));
    watched->count = 0;
    vector_push(watched, polled_link_pollfd(&shepherd->agent));
    job_shepherd_watch(shepherd->job_shepherd, watched);
    child_poll(watched, until_ms);
    job_shepherd_pump(shepherd->job_shepherd, &watched->items[1]);
    if (watched->items[0].revents)
        read_messages(shepherd);
}

/* The shepherd may exit while it has no agent, because the next agent finds the run's end in the spool. */
static void serve(struct shepherd *shepherd)
{
    struct maybe next_ms = { 0 };
    while (shepherd->agent.fd >= 0 || job_shepherd_has_run(shepherd->job_shepherd)) {
        if (shepherd->agent.fd < 0)
            redial(shepherd);
        await_events(shepherd, next_ms);
        next_ms = job_shepherd_advance(shepherd->job_shepherd);
    }
}

int main(int count, char **words)
{
    if (count != 4) {
        log_error("rota-shepherd is for rota's agent to run; start a cluster with `rota up`");
        return EXIT_FAILURE;
    }
    inherited_fds_close_from(SHEPHERD_RECORD_FD + 1);
    AUTO_ARENA struct arena arena = { 0 };
    struct shepherd shepherd = {
        .spool = spool_locate(&arena, words[1], words[2]),
        .agent = { .fd = SHEPHERD_AGENT_FD },
    };
    spool_take_id(&shepherd.spool, &arena, words[3]);
    struct error err;
    shepherd.job_shepherd = job_shepherd_new(&shepherd.spool, words[3], &shepherd.agent, &err);
    if (!shepherd.job_shepherd) {
        log_error("%s", err.text);
        return EXIT_FAILURE;
    }
    serve(&shepherd);
    job_shepherd_free(shepherd.job_shepherd);
    vector_free(&shepherd.watched);
    return EXIT_SUCCESS;
}
