/* rota-relay carries one step's traffic on one node, as the step's owner. */
#include "node/exec/owner.h"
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

int main(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    inherited_fds_close_from(RELAY_SETUP_FD + 1);
    const struct relay_setup *setup = read_setup(&arena);
    if (!setup) {
        log_error("rota-relay is for srun and rota's agent to run");
        return EXIT_FAILURE;
    }
    if (!become_owner(setup, &err)) {
        polled_link_refuse(RELAY_PARENT_FD, &err);
        return EXIT_FAILURE;
    }
    /* A signal to a whole job is meant for its tasks, which would be killed if their relay died of the
     * signal. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    fcntl(RELAY_PARENT_FD, F_SETFD, FD_CLOEXEC);
    relay_serve(setup, RELAY_PARENT_FD);
    return EXIT_SUCCESS;
}
