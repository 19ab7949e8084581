/* unix_socket.h: Unix stream sockets at paths of any length, and the credentials of a socket's peer. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

struct credentials {
    uint32_t uid, gid;
    u32_vector groups;
    pid_t pid;
};

/* The next two return a blocking descriptor that closes on exec. On failure they return -1, with the cause in
 * errno. */
int unix_socket_listen(const char *path, mode_t mode, struct error *err); /* Replaces any earlier socket. */
int unix_socket_connect(const char *path, struct error *err);
/* As unix_socket_connect, but the descriptor does not block, and the call fails with EAGAIN if the listener's
 * backlog is full. */
int unix_socket_connect_now(const char *path, struct error *err);
/* Gets the credentials that the peer had when it connected, from the kernel. With a NULL arena, the groups
 * are left out. */
bool unix_socket_peer(int fd, struct arena *arena, struct credentials *peer, struct error *err);
