/* The library listens on a port of its own, which any user of the node can reach, and waits for each caller's
 * first message in the thread that serves all ranks. It has no setting or hook for either. So this definition
 * takes the place of the C library's, and the library never sees another user's connection. */
#include "node/pmi/caller.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

int accept(int listen_fd, __SOCKADDR_ARG address, socklen_t *restrict size)
{
    int fd = accept4(listen_fd, address, size, 0);
    if (fd < 0 || !caller_is_stranger(fd))
        return fd;
    close(fd);
    errno = EAGAIN;
    return -1;
}
