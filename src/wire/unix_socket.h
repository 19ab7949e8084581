/* unix_socket.h: Unix stream sockets at paths of any length, and who is at the other end. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <sys/types.h>

struct credentials {
    uint32_t uid, gid;
    u32_vector groups;
    pid_t pid;
};

/* Each returns a blocking descriptor that closes on exec, or -1 with errno kept. */
int unix_socket_listen(const char *path, mode_t mode, struct error *err); /* Replaces any earlier socket. */
int unix_socket_connect(const char *path, struct error *err);
/* The descriptor does not block, and a listener whose backlog is full gives EAGAIN. */
int unix_socket_connect_now(const char *path, struct error *err);
/* As the kernel saw the peer when it connected. A NULL arena leaves out the groups. */
bool unix_socket_peer(int fd, struct arena *arena, struct credentials *peer, struct error *err);
