/* The PMIx library listens on a port of its own, which any user of the node can reach. The library waits for
 * each caller's first message in the thread that serves all ranks, and has no setting or hook to change
 * either behaviour. So this definition of accept() replaces the C library's, and the PMIx library never sees
 * another user's connection. */
#include "node/pmi/caller.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len)
{
    int caller = accept4(fd, addr, addr_len, 0);
    if (caller < 0 || !caller_is_other_user(caller))
        return caller;
    close(caller);
    errno = EAGAIN;
    return -1;
}
