#include "wire/relay_start.h"

#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/blocking_link.h"

#include <sys/socket.h>

bool relay_start(const struct relay_setup *setup, int parent_fd, pid_t *pid, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot prepare for a relay");
    const char *words[] = { program_helper_path(&arena, RELAY_PROGRAM), setup->node, NULL };
    /* A relay with no node serves a command, and must outlive a signal to the whole job for as long as the
     * command does. */
    struct spawn relay = { words,
                           SPAWN_FDS(SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_INHERIT, parent_fd, ends[1]),
                           .group = SPAWN_NEW_SESSION,
                           .signals = setup->node ? SPAWN_DEFAULT_SIGNALS : SPAWN_BLOCK_SIGNALS };
    bool is_sent = blocking_link_send(&(struct blocking_link){ .fd = ends[0] }, MSG_RELAY_SETUP, setup, err);
    pid_t child = is_sent ? spawn(&relay, err) : -1;
    fd_close(&ends[0]);
    fd_close(&ends[1]);
    if (child > 0)
        *pid = child;
    return child > 0;
}
