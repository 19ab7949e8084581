#include "wire/relay_start.h"

#include "os/files.h"
#include "os/helper.h"
#include "os/program.h"
#include "wire/blocking_link.h"

#include <sys/socket.h>

bool relay_start(const struct relay_setup *setup, int parent_fd, pid_t *pid, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot prepare for a relay");
    const char *words[] = { program_helper_path(&arena, RELAY_PROGRAM), setup->node, NULL };
    bool started =
        blocking_link_send(&(struct blocking_link){ .fd = ends[0] }, MSG_RELAY_SETUP, setup, err) &&
        helper_spawn(words, parent_fd, ends[1], pid, err);
    fd_close(&ends[0]);
    fd_close(&ends[1]);
    return started;
}
