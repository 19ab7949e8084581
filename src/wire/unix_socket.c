#include "wire/unix_socket.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* An address holds only 107 bytes. So a longer path is reached through *folder, a descriptor of its folder,
 * which must stay open while the address is in use. */
static bool make_address(const char *path, struct sockaddr_un *address, int *folder)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    size_t capacity = sizeof address->sun_path;
    if ((size_t)snprintf(address->sun_path, capacity, "%s", path) < capacity)
        return true;
    AUTO_FREE char *copy = xstrdup(path);
    const char *slash = strrchr(path, '/');
    *folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*folder < 0)
        return false;
    errno = ENAMETOOLONG;
    return slash &&
           (size_t)snprintf(address->sun_path, capacity, "/proc/self/fd/%d%s", *folder, slash) < capacity;
}

/* The socket is made under another name and then renamed. So the path is never missing while a daemon
 * restarts, which a command would take to mean that the cluster was taken down. */
int unix_socket_listen(const char *path, mode_t mode, struct error *err)
{
    struct sockaddr_un address;
    AUTO_CLOSE int folder = -1;
    AUTO_FREE char *draft = xasprintf("%s.new", path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(draft);
    if (fd < 0 || !make_address(draft, &address, &folder) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || chmod(draft, mode) < 0 ||
        listen(fd, SOMAXCONN) < 0 || rename(draft, path) < 0) {
        error_fill_errno(err, "cannot listen on %s", path);
        fd_close(&fd);
    }
    return fd;
}

static int connect_with(const char *path, int flags, struct error *err)
{
    struct sockaddr_un address;
    AUTO_CLOSE int folder = -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (fd < 0 || !make_address(path, &address, &folder) ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) < 0) {
        error_fill_errno(err, "cannot connect to %s", path);
        fd_close(&fd);
    }
    return fd;
}

int unix_socket_connect(const char *path, struct error *err)
{
    return connect_with(path, 0, err);
}

int unix_socket_connect_now(const char *path, struct error *err)
{
    return connect_with(path, SOCK_NONBLOCK, err);
}

bool unix_socket_peer(int fd, struct arena *arena, struct credentials *peer, struct error *err)
{
    struct ucred identity;
    socklen_t size = sizeof identity;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &identity, &size) < 0)
        return error_errno(err, "cannot tell who is connected");
    *peer = (struct credentials){ .uid = identity.uid, .gid = identity.gid, .pid = identity.pid };
    /* When the space is too small, getsockopt says how much it needs. */
    for (size = 32 * sizeof(gid_t); arena && !peer->groups.items;) {
        uint32_t *groups = arena_alloc(arena, size);
        if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
            peer->groups = (u32_vector){ .items = groups, .count = size / sizeof(gid_t) };
        else if (errno != ERANGE)
            return error_errno(err, "cannot tell the groups of who is connected");
    }
    return true;
}
