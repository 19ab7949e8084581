/* fork_server.h: the process that forks a node's relays for the agent.
 *
 * Loading and initialising OpenSSL takes several times as long as the rest of a short step, so the server
 * does that once. The relays serve different users, so the server never sees a step's key. It gets a socket
 * for each relay, and only the relay reads from that socket. */
#pragma once

#include <stdbool.h>

/* Returns in each new relay, with the socket on which the relay's setup waits. Returns -1 in the server once
 * the agent has gone. */
int fork_server_run(int agent_fd, bool expects_tls);
