/* relay_start.h: starting the process of a step's relay. */
#pragma once

#include "wire/tree_messages.h"

#include <sys/types.h>

/* A relay starts with these two descriptors open. The second holds MSG_RELAY_SETUP, which keeps the key off
 * the command line. */
enum {
    RELAY_PARENT_FD = 3,
    RELAY_SETUP_FD = 4,
};

/* With one of these after its node's name, the program is a fork server, and its first descriptor leads to
 * the agent. */
#define RELAY_SERVE "--serve"
#define RELAY_SERVE_TLS "--serve-tls"

/* Starts a relay in a session of its own. The relay gets a copy of `parent_fd` as the link to its parent in
 * the step's tree. */
bool relay_start(const struct relay_setup *setup, int parent_fd, pid_t *pid, struct error *err);
