/* standby.h: becoming the one controller that serves.
 *
 * With SQLite that is at once. With PostgreSQL another may lead, or the database may be away. Until its turn
 * comes, a controller does not listen on the network, and passes the commands of its own host on to the
 * leader. One that loses the lead trusts nothing that it has in memory: it replaces itself with a new
 * process. */
#pragma once

#include "controller/loop/state.h"

struct standby_state {
    struct controller_settings settings;
    bool follows; /* `rota up --standby`: another controller has set the cluster up. */
    bool deposed; /* It has served before, so whatever is wrong now is waited out. */
    /* For commands, or -1. It stays open through every change of role, so that they never find nobody there.
     */
    int socket_fd;
    int ready_fd;
};

/* The right to serve, and what comes with it. */
struct leadership {
    struct config *config;
    struct store *store;
    uint64_t epoch;
    char *advertise; /* The address of each controller, with commas. May be NULL. */
};

/* Claims the folder, and returns when this controller leads. If it was told to stop instead, the error's code
 * is ERR_NONE. The start is reported on ready_fd if it has to wait. */
bool standby_await_lead(struct standby_state *candidate, struct leadership *leadership, struct error *err);

bool standby_open_socket(struct standby_state *candidate, struct error *err); /* Unless it is open. */
