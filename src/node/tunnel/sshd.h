/* sshd.h: runs OpenSSH's server for one connection, as the job's owner and with no open port.
 *
 * The connection is the step's stdin and stdout, and the controller grants a step only to the job's owner. So
 * both ends are known before ssh begins: the server takes any key, and its own key is made for the occasion.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Returns when the connection has ended. */
bool sshd_serve(struct error *err);
/* sshd runs this function for each session, because sshd discards the variables that it was started with.
 * The function takes the job's variables from `server`, the process that called sshd_serve, and executes what
 * the client asked for. It returns only if it fails. */
bool sshd_become_session(pid_t server, struct error *err);
