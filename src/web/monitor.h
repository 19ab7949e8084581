/* monitor.h: the server's first process, and the only one that stays root where root started it.
 *
 *     browser --HTTP--> HTTP process (no privileges) --calls--> workers (each a token's user) --> controller
 *
 * The monitor reads nothing from the network. For each socket that the HTTP process passes it, it forks a
 * worker. */
#pragma once

#include "base/error.h"
#include "web/settings.h"

/* Prints the address, and serves until a signal says to stop. It also returns in each child that is done. */
bool monitor_run(struct web_settings *settings, struct arena *arena, struct error *err);

/* The HTTP process's side: a socket to a new worker, or -1. It never blocks. */
int monitor_request_worker(int monitor_fd);
