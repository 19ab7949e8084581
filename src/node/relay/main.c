/* rota-relay carries one step's traffic on one node, as the step's owner. */
#include "base/text.h"
#include "node/exec/owner.h"
#include "node/relay/fork_server.h"
#include "node/relay/relay.h"
#include "os/inherited_fds.h"
#include "os/log.h"
#include "wire/blocking_link.h"
#include "wire/polled_link.h"
#include "wire/relay_start.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <unistd.h>

static const struct relay_setup *read_setup(struct arena *arena)
{
    struct blocking_link starter = { .fd = RELAY_SETUP_FD };
    struct message message;
    struct error err;
    const struct relay_setup *setup = NULL;
    if (blocking_link_receive(&starter, 0, arena, &message, &err) && message.kind == MSG_RELAY_SETUP)
        setup = record_copy(arena, &relay_setup_type, message.body);
    blocking_link_close(&starter);
    return setup;
}

/* The relay gives up its stderr too, because the owner must not be able to write to the agent's log. */
static bool become_owner(const struct relay_setup *setup, struct error *err)
{
    if (!setup->node || geteuid() != 0 || setup->uid == 0)
        return true;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    uint32_t gid = setup->gid_is_granted ? setup->gid : owner_settle_gid(setup->uid, setup->gid);
    return (setgroups(0, NULL) == 0 && setgid(gid) == 0 && setuid(setup->uid) == 0) ||
           error_errno(err, "%s: cannot become uid %u", setup->node, setup->uid);
}

static int serve(const struct relay_setup *setup, int parent_fd)
{
    struct error err;
    if (!setup) {
        log_error("rota-relay is for srun and rota's agent to run");
        return EXIT_FAILURE;
    }
    if (!become_owner(setup, &err)) {
        polled_link_refuse(parent_fd, &err);
        return EXIT_FAILURE;
    }
    /* A signal to a whole job is meant for its tasks, which would be killed if their relay died of the
     * signal. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    fcntl(parent_fd, F_SETFD, FD_CLOEXEC);
    relay_serve(setup, parent_fd);
    return EXIT_SUCCESS;
}

/* The setup was sent before the fork, together with the link to the relay's parent. */
static int serve_forked(struct arena *arena, int setup_fd)
{
    struct polled_link agent = { .fd = setup_fd };
    struct message message;
    const struct relay_setup *setup = NULL;
    if (polled_link_receive(&agent, arena, &message, &(struct error){ 0 }) == POLLED_LINK_MESSAGE &&
        message.kind == MSG_RELAY_SETUP)
        setup = record_copy(arena, &relay_setup_type, message.body);
    int parent_fd = polled_link_take_descriptor(&agent);
    polled_link_close(&agent);
    return serve(setup, parent_fd);
}

int main(int count, char **words)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *mode = count == 3 ? words[2] : NULL;
    bool is_server = text_equal(mode, RELAY_SERVE) || text_equal(mode, RELAY_SERVE_TLS);
    inherited_fds_close_from(is_server ? RELAY_PARENT_FD + 1 : RELAY_SETUP_FD + 1);
    if (!is_server)
        return serve(read_setup(&arena), RELAY_PARENT_FD);
    int setup_fd = fork_server_run(RELAY_PARENT_FD, text_equal(mode, RELAY_SERVE_TLS));
    /* OpenSSL's handlers for exit() would copy most of the server's heap, only to free it. */
    _exit(setup_fd < 0 ? EXIT_SUCCESS : serve_forked(&arena, setup_fd));
}
