/* relay_launcher.h: starts a node's relays through a fork server, which node/relay/fork_server.h describes.
 */
#pragma once

#include "wire/polled_link.h"
#include "wire/tree_messages.h"

#include <sys/types.h>

/* Initialise a launcher as { .server.fd = -1 }. The server is started when the first relay is needed. */
struct relay_launcher {
    struct polled_link server;
    pid_t pid;
    bool expects_tls; /* The node's relays are likely to have links to other hosts. */
};

/* The relay gets a copy of `parent_fd` as the link to its parent in the step's tree. Fails with ERR_BUSY if
 * the server is behind. */
bool relay_launcher_start(struct relay_launcher *launcher, const struct relay_setup *setup, int parent_fd,
                          struct error *err);
/* Ends the server, but not the relays. */
void relay_launcher_close(struct relay_launcher *launcher);
