/* monitor.h: the server's first process. If root started the server, the monitor is the only process that
 * stays root.
 *
 *     browser --HTTP--> HTTP process (no privileges) --calls--> workers (each a token's user) --> controller
 *
 * The monitor reads nothing from the network. It forks a worker for each socket that the HTTP process
 * passes to it. */
#pragma once

#include "base/error.h"
#include "web/settings.h"

/* Prints the address, and serves until a signal says to stop. This function also returns in each child,
 * when that child is done. */
bool monitor_run(struct web_settings *settings, struct arena *arena, struct error *err);

/* The HTTP process calls this. Returns a socket to a new worker, or -1, and never blocks. */
int monitor_request_worker(int monitor_fd);
