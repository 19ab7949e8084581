/* standby.h: becoming the one controller that serves.
 *
 * With SQLite that happens at once. With PostgreSQL, another controller may lead, or the database may be
 * away. Until its turn comes, a controller does not listen on the network, and passes the commands of its own
 * host on to the leader. A controller that loses the lead trusts nothing in its memory, and replaces itself
 * with a new process. */
#pragma once

#include "controller/loop/state.h"

struct standby_state {
    struct controller_settings settings;
    bool follows; /* Set by `rota up --standby`: another controller has set the cluster up. */
    /* This controller has served before, so it waits out whatever is wrong now, rather than exit. */
    bool deposed;
    /* The listening socket for commands, or -1. The socket stays open through every change of role, so that a
     * command always finds a listener. */
    int socket_fd;
    int ready_fd;
};

/* The right to serve, and the things that a new leader takes over with that right. */
struct leadership {
    struct config *config;
    struct store *store;
    uint64_t epoch;
    char *advertise; /* The address of each controller, separated by commas. May be NULL. */
};

/* Claims the folder, and returns when this controller leads. If the controller is told to stop instead,
 * returns false with the code ERR_NONE. A controller that has to wait first reports its start on `ready_fd`.
 */
bool standby_await_lead(struct standby_state *candidate, struct leadership *leadership, struct error *err);

/* Does nothing if the socket is open already. */
bool standby_open_socket(struct standby_state *candidate, struct error *err);
