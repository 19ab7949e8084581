/* relay_start.h: starting the process of a step's relay. */
#pragma once

#include "wire/tree_messages.h"

#include <sys/types.h>

/* A relay is started with these open. The second holds MSG_RELAY_SETUP, to keep the key off command lines. */
enum {
    RELAY_PARENT_FD = 3,
    RELAY_SETUP_FD = 4,
};

/* Starts one in a session of its own, with a copy of `parent_fd` as its link from above. */
bool relay_start(const struct relay_setup *setup, int parent_fd, pid_t *pid, struct error *err);
