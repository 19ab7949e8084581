#include "node/relay/fork_server.h"

#include "node/common/step_keys.h"
#include "os/files.h"
#include "os/log.h"
#include "tls/tls_link.h"
#include "wire/polled_link.h"
#include "wire/tree_messages.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SERVER_NAME "rota-forker"

/* OpenSSL loads each algorithm at its first use. It reseeds its random numbers in each forked process. */
static void load_algorithms(bool expects_tls)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes key = step_key_for(&arena, (struct bytes){ 0 }, STEP_KEY_TLS);
    if (expects_tls)
        tls_free(tls_for_step(true, key));
}

/* Returns -1 if the agent has gone. */
static int await_request(struct polled_link *agent)
{
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message message;
        enum polled_link_result result = polled_link_receive(agent, &arena, &message, &(struct error){ 0 });
        if (result != POLLED_LINK_QUIET)
            return result == POLLED_LINK_MESSAGE ? polled_link_take_descriptor(agent) : -1;
        poll(&(struct pollfd){ agent->fd, POLLIN, 0 }, 1, -1);
    }
}

int fork_server_run(int agent_fd, bool expects_tls)
{
    struct polled_link agent = { .fd = agent_fd };
    prctl(PR_SET_NAME, SERVER_NAME);
    /* A stopped server would not see its link close. The relays do not inherit this signal. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    load_algorithms(expects_tls);
    int setup_fd;
    while ((setup_fd = await_request(&agent)) >= 0) {
        pid_t child = fork();
        if (child == 0) {
            prctl(PR_SET_NAME, RELAY_PROGRAM);
            signal(SIGCHLD, SIG_DFL);
            setsid();
            break;
        }
        if (child < 0)
            log_error("cannot start a relay: %s", strerror(errno));
        fd_close(&setup_fd);
    }
    polled_link_close(&agent); /* This also closes the sockets of the requests that came after this one. */
    return setup_fd;
}
