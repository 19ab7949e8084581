/* This file serves a step of one task. The task may be a shell that runs any number of MPI programs, each of
 * which is a world of one rank. The library can neither serve a rank twice at once nor serve it again after a
 * crash, so each program gets a server process of its own. */
#include "node/pmi/pmix/parts.h"

#include "node/pmi/caller.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_SERVERS = 256
};

int singleton_fork_for_caller(int listener_fd)
{
    for (int servers = 0;;) {
        poll(&(struct pollfd){ .fd = listener_fd, .events = POLLIN }, 1, -1);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            servers--;
        int caller = accept4(listener_fd, NULL, NULL, 0);
        if (caller < 0)
            continue;
        pid_t child = servers < MAX_SERVERS && !caller_is_other_user(caller) ? fork() : -1;
        if (child == 0)
            return caller;
        servers += child > 0;
        close(caller);
    }
}
